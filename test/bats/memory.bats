#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr
load common

setup() {
    scratch_setup
}

@test "the original's verbs work from a checkout" {
    agent() { python3 "$CHECKOUT/bin/memory_agent.py" "$@"; }
    agent init
    agent start default_session
    agent add-insight default_session SRE "OIDC auth requires OTLP ports configured before service mesh init" 4.5
    agent add-interaction default_session "Always use pnpm" "Noted" 12
    agent set-preference editor vim
    agent complete default_session
    run -0 agent query authentication
    [[ $output == *"[SRE] (Score: 4.5)"*"OIDC auth requires"* ]]
    run -0 agent query-graph otlp
    [[ $output == *"<- requires <-"*"OIDC"*"insight 1"* ]]
    run -0 agent query-preferences
    [[ $output == *pnpm* && $output == *"editor: vim"* ]]
    run -0 agent recent 1
    [[ $output == *"Q: Always use pnpm"* ]]
    run -0 agent summary
    [[ $output == *"Insights:        1"* ]]
    run -0 memory_agent.py start next
    [[ $output == *"marked ACTIVE"*"editor: vim"*"OIDC auth"* ]]
}

@test "every error exits 1, says why on stderr, and prints nothing" {
    for words in "" "start --bogus" "add-insight s sre text nan" "add-insight s sre text 1 extra" \
        "add-interaction s a b many" "add-interaction s - -" "query x --limit 0" "query x --limt 5" "query x --db" \
        "query x --since soon" "recent -1" "forget insight 1" "import missing"; do
        # shellcheck disable=SC2086
        run -1 --separate-stderr heimdall-memory $words
        [ -z "$output" ]
        [[ -n $stderr && $stderr != *Traceback* && $stderr != *"internal error"* ]]
    done
    [ ! -e memory.db ]
}

@test "a read makes no store" {
    for words in "query x" "recall x" "query-graph x" query-preferences recent stats context "core show"; do
        # shellcheck disable=SC2086
        heimdall-memory $words
    done
    [ -z "$(ls -A)" ]
}

@test "text may start with a dash, come from stdin, or be a flag after --" {
    heimdall-memory add-insight s sre "--no-verify is banned" -2
    heimdall-memory add-insight s sre "--db=x is slow" 2
    heimdall-memory add-insight s sre -- --json
    printf 'from\nstdin\n' | heimdall-memory add-insight s sre - 3
    run -0 heimdall-memory query "" --json
    [ "$(json '[r["text"] for r in d["results"]]')" = "['from\nstdin', '--db=x is slow', '--json', '--no-verify is banned']" ]
    run -0 heimdall-memory query --no-verify --json
    [ "$(json 'd["results"][0]["impact_score"]')" = -2.0 ]
}

@test "a category outside the seven is stored with a warning" {
    run -0 --separate-stderr heimdall-memory add-insight s SeCuRiTy "Rotate keys"
    [ -z "$stderr" ]
    run -0 --separate-stderr heimdall-memory add-insight s gossip "Lunch is late"
    [[ $stderr == *"not a standard category"* && $output == *captured* ]]
}

@test "--db goes before or after the verb, and beats the variable" {
    export HEIMDALL_MEMORY_DB=variable.db
    heimdall-memory --db before.db core set s goal ship
    heimdall-memory start s --db=after.db
    heimdall-memory start s
    [ "$(echo ./*)" = "./after.db ./before.db ./variable.db" ]
}

@test "the store is at the project root, and git does not see it" {
    git init -q . && mkdir sub && cd sub
    heimdall-memory start s
    [ -f ../memory.db ]
    [ -z "$(git status --porcelain)" ]
}

@test "a contradiction is pointed out and can be settled" {
    heimdall-memory add-insight s architecture "Use Postgres for the session store"
    run -0 heimdall-memory add-insight s architecture "Use Redis for the session store"
    [[ $output == *"may contradict insight 1"*"supersede 1 2" ]]
    heimdall-memory supersede 1 2
    run -0 heimdall-memory query store
    [[ $output != *Postgres* ]]
    run -0 heimdall-memory query store --history --limit 1
    [[ $output == *"More matched"* ]]
}

@test "an export pipes into another store, and a closed pipe is quiet" {
    head -c 900000 /dev/zero | tr '\0' x | heimdall-memory add-insight s sre -
    run -0 sh -c 'heimdall-memory export | heimdall-memory import - --db copy.db'
    [ "$output" = "Imported 1 session, 1 insight." ]
    run -0 sh -c 'heimdall-memory export | head -c 1'
    [ "$output" = "{" ]
}

@test "endless stdin is refused" {
    run -1 sh -c 'yes | heimdall-memory add-insight s sre -'
    [[ $output == *"limit of 1,000,000"* ]]
}

@test "a store comes back after git clean, and erase takes its copy too" {
    git init -q
    heimdall-memory add-insight s sre "Deploys need the VPN"
    git clean -fdxq
    run -0 --separate-stderr heimdall-memory query vpn
    [[ $stderr == *"is missing"*"heimdall-memory restore"* ]]
    run -0 heimdall-memory restore
    [[ $output == "Restored 1 session, 1 insight to "* ]]
    run -1 heimdall-memory erase </dev/null
    heimdall-memory erase --yes
    run -1 heimdall-memory restore
    [[ $output == *"has no copy"* ]]
}
