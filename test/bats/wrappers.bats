#!/usr/bin/env bats
load common

setup() { scratch_setup; }

@test "every wrapper matches its console script, through a chain of symlinks and from any folder" {
    mkdir "a b"
    for wrapper in "$CHECKOUT"/bin/*; do
        name=${wrapper##*/}
        ln -s "$wrapper" "a b/first-$name"
        ln -s "a b/first-$name" "second-$name"
        for argument in --version "--no such flag"; do
            expected=$("$name" "$argument" 2>&1 </dev/null; echo "exit $?")
            [ "$("./second-$name" "$argument" 2>&1 </dev/null; echo "exit $?")" = "$expected" ]
        done
    done
}

@test "a wrapper passes stdin on and is not fooled by a package in the working folder" {
    mkdir heimdall && echo 'raise SystemExit(9)' >heimdall/__init__.py
    run -0 "$CHECKOUT/bin/heimdall-sysmon" --filter-orphans <<<'7 1 python3 mock_cp.py'
    [ "$output" = 7 ]
}

@test "without a Python the wrappers say so, and the hook ones still exit 0" {
    mkdir clone empty && cp -R "$CHECKOUT/bin" "$CHECKOUT/pyproject.toml" clone
    run -70 env PATH="$PWD/empty" clone/bin/heimdall-cleanup
    [[ $output == *"Python 3.11 or later"* ]]
    run -0 env PATH="$PWD/empty" clone/bin/heimdall-hook --host claude
    run -0 env PATH="$PWD/empty" clone/bin/heimdall-guard --require docs/TODO.md
}
