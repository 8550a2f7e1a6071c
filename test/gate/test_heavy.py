import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.gate.heavy import task_of, why_heavy
from heimdall.gate.workload import parts_of_line, work_in
from heimdall.known.shell import simple_commands

HEAVY = r"""
npm run build
next build
pnpm build
npm test
npm t
npm run-script test:unit -- --watch=false
npm --prefix web run build
npm run -w app build:prod
npm exec -- vite build
pnpm -r --filter web build
pnpm -w test
pnpm next build
pnpm dlx jest
yarn workspace web build
yarn workspaces foreach -A run build
yarn jest
bun test
bun run build
npx next build
npx -y jest@29
./node_modules/.bin/tsc -p .
node node_modules/jest/bin/jest.js
node --test
cargo +nightly build --release
cargo test
go test ./...
make
make -j 8 -C src all
make clean all
cmake --build out
./gradlew :app:assembleDebug
mvn -q clean install
docker build .
docker compose -f a.yml build
pytest -v
.venv/bin/python3.12 -m pytest
python -m unittest
python manage.py test
uv run --with x pytest
bundle exec rspec
coverage run -m pytest
claude -p "fix it"
claude
npx @anthropic-ai/claude-code -p hi
codex exec "fix it"
gemini -p hi &
tmux new-session -d -s two 'qwen -p hi'
cd web && npm run build
cd web; npm run build
false || npm run build
npm run build 2>&1 | tail -n 20
yes | npm test
>log npm run build
2>/dev/null npm run build
CI=1 NODE_OPTIONS="--max-old-space-size=4096 --x" npm run build
env -u X CI=1 npm run build
sudo -u me nice -n 5 timeout -k 3 60 make
time npm run build
nohup npm run build >log 2>&1 &
(cd web && npm run build)
{ npm run build; }
if npm test; then echo ok; fi
for d in a b; do make -C "$d"; done
case $x in a) make;; esac
echo "$(npm run build)"
out=`npm run build`
diff <(make) old
bash -lc 'cd web && npm run build'
bash -euo pipefail -c "make"
sh -c "sh -c 'make'"
eval "npm run build"
bash <<< 'npm run build'
"npm" run 'build'
\npm run bu""ild
ls | xargs -n 1 make -C
heimdall-gate && npm run build
heimdall-gate run -- make && npm test
echo heimdall-gate run -- x; make
echo $((1 << 2)); make
echo $'it\'s'; make
echo a#b; make
ctest -V
mvn -V package
node --run build
npm run clean-build
run-s lint build
npx -c "next build"
npx concurrently -k "npm run lint" npm:test
find . -name Makefile -execdir make \;
parallel -j 4 make -C ::: a b
python setup.py build
uv build
cargo run
uvx --directory d pytest
uv tool run pytest
uv run --no-group docs pytest
npx -y --call "next build"
deno test
npm run lint
npm run dev
npm install jest
yarn add jest
pnpm add -D vitest
pip install pytest
uv add pytest
go vet ./...
next dev
node --run lint
run-p lint format
concurrently -n build,test "npm run dev" "npm run lint"
uv sync
npm ci
yarn
python -m pip install -r requirements.txt
uv pip install x
npx eslint .
mypy src
pyright
npm start
vite
python manage.py runserver
docker compose up -d
docker compose -f a.yml up
podman compose -f a.yml up
podman-compose -f a.yml up
gtimeout -s KILL 10 make
docker-compose up
""".strip().splitlines()
HEAVY += [
    "npm run \\\n  build",
    "echo one\r\nnpm run build\r\n",
    "# don't\nmake",
    "cat > f <<'END'\nit's \"text\nEND\nmake",
    "cat <<-END\n\tx\n\tEND\nmake",
    "bash <<END\nnpm run build\nEND",
]

LIGHT = r"""
echo "npm run build"
echo npm run build
echo 'a; npm run build'
echo "a && make"
echo \; make
echo '$(make)'
echo "\$(make)"
git commit -m "make pytest pass"
grep -r "next build" .
ls # && npm run build
cat build.log > make
which pytest
command -v make
man make
npm view build
python script.py pytest
python -c "import pytest"
pytest --version
tsc -v
make clean
make -n
make --help
cargo fmt
go help build
docker ps
docker compose ps
docker compose logs web
pip list
npm ls
yarn -v
npm run format
concurrently -n build,test ls pwd
docker run build
test -f build
mkdir build && cd build
claude --version
claude mcp list
cat ~/.claude/settings.json
tmux new -d -s make
tools=(make pytest)
case $x in make) echo hi;; esac
bash -c 'echo make'
bash script.sh make
ssh host make
pytest -V
make --just-print
npm run clean:build
find . -name make -exec ls {} +
uv run --with-editable pytest ruff
heimdall-gate run -- npm run build
heimdall-gate run --need 2G -- bash -c 'cd x && npm run build'
cd x && CI=1 /opt/bin/heimdall-gate run -- make | tail
""".strip().splitlines()
LIGHT += [
    "",
    "cat > build.sh <<END\nnpm run build\nEND",
    "cat <<END\nENDING\nmake\nEND",
    "git commit -m \"$(cat <<'EOF'\nDon't skip\nnpm run build\nEOF\n)\"",
    "echo 'never closed\nmake",
]


def heavy_commands(line):
    return [part for part in parts_of_line(line) if why_heavy(part)]


@pytest.mark.parametrize(
    ("line", "tasks"),
    [
        ("pytest tests -x", ["pytest"]),
        ("uv run python -m pytest test/a.py", ["pytest"]),
        ("cd web && CI=1 timeout 60 npm test -- a.js 2>&1 | tail -5", ["npm test"]),
        ("npm run test", ["npm test"]),
        ("pnpm --filter web run build", ["pnpm build"]),
        ("cargo test parser", ["cargo test"]),
        ("npx vitest run src/a.ts", ["vitest"]),
        ("python3 -u jobs/train.py --epochs 3", ["train.py"]),
        ("python manage.py test app", ["manage.py test"]),
        ("bash ci.sh fast && ./ci.sh slow", ["ci.sh", "ci.sh"]),
        ("crunch --fast data/a.csv", ["crunch"]),
        ("make -j8 JOBS=2", ["make"]),
        # Other arguments would be other work.
        ("python -c 'print(1)'", [""]),
        ("sort big.txt", [""]),
    ],
)
def test_the_task_is_what_stays_with_another_file_or_flag(line, tasks):
    assert [task_of(part) for part in work_in(parts_of_line(line))] == tasks


@pytest.mark.parametrize("line", HEAVY)
def test_heavy(line):
    assert heavy_commands(line)


@pytest.mark.parametrize("line", LIGHT)
def test_light(line):
    assert not heavy_commands(line)


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    assert [command.words for command in simple_commands(shlex.join(words))] == [words]


FRAGMENTS = [*"'\"`\\$(){}<>&|;#\n =", "<<", "$(", "make", "bash -c", "sh", "-", "''", "eval", "npm", "run", "python"]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30), st.sampled_from(["", " "]))
def test_any_text_is_read_and_is_heavy_after_a_heavy_command(fragments, glue):
    line = glue.join(fragments)
    assert all(isinstance(task_of(part), str) for part in work_in(parts_of_line(line)))
    assert heavy_commands(f"make\n{line}")


@pytest.mark.parametrize(
    "padding", ["x" * 5_000_000, "$(" * 100_000, "a " * 500_000, "\neval " * 3 + "eval " * 50_000], ids=len
)
def test_a_huge_line_still_shows_what_it_starts_with(padding):
    assert heavy_commands("make " + padding)
