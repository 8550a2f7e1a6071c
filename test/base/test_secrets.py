"""Every key here is made up, and built in pieces so that no scanner takes it for a real one."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.secrets import mask_command, mask_line, mask_secrets
from heimdall.base.secrets.spans import MASK
from support.commands import run_argv

RANDOM = "Zq8vT3nR" + "b7Kx2LmW" + "9cYd4HfP" + "s6Ju1AeG" + "o5Ni0XwB"
COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"
UUID = "123e4567-e89b-12d3-a456-426614174000"
JWT = "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxIn0." + RANDOM
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
KEY_LINES = f"MIIE{RANDOM}+/\n{RANDOM}\nQ2x=="


def check(template, secret):
    masked = mask_secrets(template.replace("§", secret))
    assert masked == template.replace("§", MASK)
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "token",
    [
        *(prefix + RANDOM for prefix in ("ghp_", "gho_", "github_pat_11A_", "glpat-", "sk-", "sk-ant-api03-", "hf_")),
        *(prefix + RANDOM for prefix in ("sk-proj-", "sk_live_", "whsec_", "npm_", "AIza", "ya29.", "xoxb-12-34-")),
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "a" * 36,
        "sk-" + "x" * 48,
        "SG." + RANDOM[:22] + "." + RANDOM,
        JWT,
    ],
    ids=lambda token: token[:6],
)
@pytest.mark.parametrize("template", ["§", "I pasted §.", '["§", 1]', "log\\n§ end", "密钥是§。", "İ (§)"])
def test_a_known_shape_is_masked_wherever_it_stands(token, template):
    check(template, token)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("password=§ and then", "hunter2"),
        ("password=§", "swordfish"),
        ("password=§", "super_secret"),
        ("password=§", "correct.horse.battery"),
        ("password=§", "pä<ss>wörd"),
        ("password=§，然后重启", "hunter2"),  # noqa: RUF001
        ("export DB_PASSWORD=§\r\nPORT=1", "password"),
        ("PGPASSWORD=§ psql", "$ecr3t!"),
        ("API_KEY: §", "abc123def"),
        ("API_KEY: § is live", "abcdefghijkl"),
        ("token=§", "abcdefghijklmnop"),
        ("HEROKU_API_KEY=§", UUID),
        ("GITHUB_TOKEN=§", COMMIT),
        ("token: §", COMMIT),
        ("aws_secret_access_key = §", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY"),
        ("SECRET_KEY_BASE=§ next", RANDOM * 20),
        ("db:\n  password: §\n  port: 1", "swordfish"),
        ("  passphrase: §\n", "correct horse battery staple"),
        ("  secret: |\n    §\n  port: 1", "one\n    two"),
        ("- name: DB_PASSWORD\n  value: §\n", "swordfish"),
        ('{"name": "API_KEY", "value": "§"}', "abc"),
        ('{"apiKey": "§", "user": "me"}', "abc"),
        ('{"password":"§"}', 'two \\"words'),
        ('{\\"client_secret\\": \\"§\\"}', "abc"),
        ("connect(password='§', port=1)", "two words"),
        ('os.environ["API_KEY"] = "§"', "abc"),
        ('password: str = "§"', "abc"),
        (":password => '§'", "abc"),
        ("<password>§</password>", "abc"),
        ("**Password:** §", "hunter2"),
        ("Server=db;Password=§;Database=x", "abc"),
        ("https://x.test/?access_token=§&page=2", "abc"),
        ("https://x.test/?a=1&sig=§", RANDOM[:30] + "%3D"),
        ("//registry.test/:_authToken=§", UUID),
        ("the password is §.", "hunter2"),
        ("my API key is §, keep it", RANDOM),
        ("machine h login me password §", "hunter2"),
        ("Authorization: Bearer §", "abc123"),
        ("authorization: bearer §", RANDOM * 10),
        ("Authorization: Basic §", "dXNlcjpwYXNz"),
        ('{"Authorization": "Token §"}', COMMIT),
        ("send Bearer § with it", RANDOM),
        ("X-Api-Key: §", "abc123def"),
        ("Cookie: §\nHost: x", "sid=abc; theme=dark"),
        ("postgres://me:§@db:5432/app", "hunter2"),
        ("postgres://me:§@db/app", "p@ss:w#rd"),
        ("postgres://me:§@db/app", "ab/cd+ef"),
        ("postgres://me:§@db/app", "none"),
        ("postgres://me:§@db/app", "12345"),
        ("redis://:§@cache", "abc"),
        ("https://§@github.com/a/b", COMMIT),
        ("https://hooks.slack.com/services/§", "T0000/B0000/" + RANDOM),
        ("run `mysql -u root -p§ app` first", "hunter"),
        ("curl -s \\\n  -u me:§ https://x.test", "hunter"),
        ("postgres://me:§@db.local/app", "p@ss:w/rd"),
        ("postgres://me:§@db/app?user=a@b", "hunter2"),
        ("https://me:§@git.test/x.git@main", "hunter2"),
        ("数据库密码\uff1a§。", "hunter2abc"),
        ("パスワードは「§」です", "S3cret!x"),
        ("deploy --token § --fast", "abc123def"),
        ("a § b", "<private>x</private>"),
        ("a § b", "<PRIVATE>x\ny</Private >"),
        ("a § b", "<private>x<private>y</private>z</private>"),
        ("a § b § c", "<private>x</private>"),
        ("a §", "<private>never\nclosed"),
        ("key:\n§\nafter", f"{BEGIN}\n{KEY_LINES}\n{END}"),
        ('{"k": "§\\n"}', f"{BEGIN}\\n{RANDOM}\\n{END}"),
        ("§\n\nand then it failed", f"{BEGIN}\n{KEY_LINES}"),
        ("§", f"{BEGIN}\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128-CBC,AB12\r\n\r\n{KEY_LINES}"),
        ("§", f"{BEGIN}\n12: {RANDOM}\n13: {RANDOM}"),
        ("It ends with: §", f"{KEY_LINES}\n{END}"),
        ("§", f"{BEGIN}\n{KEY_LINES}\n{END}".replace("RSA", "PGP").replace("KEY-", "KEY BLOCK-")),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_only_the_secret_is_masked(template, secret):
    check(template, secret)


def test_an_unnamed_aws_secret_is_known_by_the_key_id_before_it():
    key_id = "AKIA" + "IOSFODNN7EXAMPLE"
    assert mask_secrets(f"me,{key_id},{RANDOM[:39]}/,{COMMIT}") == f"me,{MASK},{MASK},{COMMIT}"


@pytest.mark.parametrize(
    "text",
    [
        "",
        f"fixed in {COMMIT}, session {UUID}, sha256:{COMMIT}{COMMIT[:24]}",
        f"cache_key={COMMIT} key: {UUID}",
        "the token expires after 1h",
        "password: required",
        "auth: authentication is next; secret: automatically made",
        "Password: must be at least 12 characters",
        "the password is stored in Vault, and the API key is rotated monthly",
        "max_tokens=4096 tokens: 1200 token_count=17 eos_token='</s>'",
        "key=name sort(key=len) primary_key=True",
        "password_file=/run/secrets/db PWD=/home/me PASSWORD_MIN_LENGTH=12",
        "API_KEY=$API_KEY token: ${{ secrets.TOKEN }} password=<your-password> SECRET=***",
        'api_key = os.environ["API_KEY"]',
        "password = getpass() or user.password",
        'token = b64encode(login).decode("ascii")',
        "connect(password=password, api_key=api_key, secret=app_secret)",
        "def login(password: str, token: str | None = None):",
        'input("Password: ") + input("Name: ")',
        "if password == other: pass",
        "TOKEN= make test",
        "pass --token to the CLI, or pass `allow_dynamic=True`",
        "Use Bearer authentication. Authorization: Bearer <token>. Authorization: required",
        "sk-learn-compatible-estimators and the task-runner-for-everything-2",
        "https://example.com:8080/a@b ssh://git@host/repo http://h:80?mail=a@b.c",
        "postgres://me:${DB_PASSWORD}@db/app",
        f"the file starts with {BEGIN} and then the key",
        "-----BEGIN PUBLIC KEY-----\nMIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8A\n-----END PUBLIC KEY-----",
        "a private method, and a stray </private>",
        "mysql -u root -p app\ndocker run -p 3306:3306 mysql\nfind /var/lib/mysql -print",
        "令牌是 JWT。密码: bcrypt。密钥为 $API_KEY",
        "\udcff naïve 日本語",
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_ordinary_text_is_left_alone(text):
    assert mask_secrets(text) == text


COMMANDS = [
    ["app", "--token", "§", "--port", "80"],
    ["app", "--api-key=§"],
    ["app", "-password", "§"],
    ["java", "-Ddb.password=§", "Main"],
    ["env", "GITHUB_TOKEN=§", "make"],
    ["docker", "run", "-e", "DB_PASS=§", "-p", "80:80", "image"],
    ["docker", "login", "-u", "me", "-p", "§"],
    ["/usr/bin/mysqldump", "-uroot", "-p§", "app"],
    ["curl", "-u", "me:§", "https://x.test"],
    ["curl", "-sSu", "me:§"],
    ["curl", "--user=me:§"],
    ["curl", "-H", "Authorization: Bearer §"],
    ["curl", "-H", "X-Api-Key: §"],
    ["curl", "-d", "user=me&password=§"],
    ["sshpass", "-p", "§", "ssh", "-p", "22", "host"],
    ["redis-cli", "-a", "§"],
    ["openssl", "rsa", "-passin", "§"],
    ["aws", "configure", "set", "aws_secret_access_key", "§"],
    ["psql", "postgres://me:§@db/app"],
]


@pytest.mark.parametrize("argv", COMMANDS, ids=" ".join)
@pytest.mark.parametrize("secret", ["hunter", "Tr0ub4dor"])
@pytest.mark.parametrize("form", ["arguments", "retitled", "shell"])
def test_a_command_loses_its_secret_in_every_form(argv, secret, form):
    if form == "retitled":
        argv = [" ".join(argv)]
    elif form == "shell":
        argv = ["sh", "-c", "cd /srv && " + " ".join(f"'{word}'" if " " in word else word for word in argv)]
    assert mask_command([word.replace("§", secret) for word in argv]) == " ".join(argv).replace("§", MASK)


@pytest.mark.parametrize(
    "argv",
    [
        ["app", "--password", "§"],
        ["app", "--password=§"],
        ["mysql", "-p§"],
        ["sh", "-c", "app --password '§' -v"],
        ["sh", "-c", 'PASSWORD="§" app'],
        ["sh", "-c", "mysql -p'§' app"],
        ["sh", "-c", "curl -u 'me:§' x"],
    ],
    ids=" ".join,
)
def test_a_password_with_spaces_is_masked_whole(argv):
    assert mask_command([word.replace("§", "two words") for word in argv]) == " ".join(argv).replace("§", MASK)


@pytest.mark.parametrize(
    "argv",
    [
        [],
        [""],
        ["claude", "--session-id", UUID, "--max-tokens", "4096"],
        ["git", "show", COMMIT],
        ["ssh", "-p", "22", "-o", "PasswordAuthentication=no", "host"],
        ["mysql", "-p", "app"],
        ["/usr/bin/login", "-pf", "me"],
        ["docker", "login", "--password-stdin", "registry.test"],
        ["psql", "--no-password", "app"],
        ["app", "--token-file", "t.txt", "--key", "server.pem", "--token"],
        ["sort", "--key=2"],
        ["curl", "-u", "me", "-b", "jar.txt"],
    ],
    ids=" ".join,
)
def test_an_ordinary_command_is_only_joined(argv):
    assert mask_command(argv) == " ".join(argv)


PIECES = [
    *("password", "API_KEY", "token", "key", "Authorization", "Cookie", "Bearer ", "--token", "mysql", " -p", "curl"),
    *("=", ":", ": ", " ", "\n", '"', "'", "\\", "&", "@", "://", "|", ".", "<", ">", " is ", " -u ", "é", "\udcff"),
    *("hunter2", "word", "ghp_", "sk-", RANDOM, JWT, BEGIN, END, "<private>", "</private>", MASK),
    *("/", "密码", "是", "(", ", ", "login", "echo ", " | ", "<<<", " for ", "IDENTIFIED BY ", ":5432:", "@tcp("),
    *("kind: Secret\n", "data:", "\n  ", "{", "secret set ", "htpasswd -b ", "<Private>", "machine ", "-us1", "_"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(texts)
def test_masking_twice_changes_nothing_more(text):
    masked = mask_secrets(text)
    assert mask_secrets(masked) == masked


@given(texts, texts)
def test_no_surroundings_hide_a_known_token(before, after):
    secret = "Yh3" * 12
    assert secret not in mask_secrets(f"{before} ghp_{secret} {after}")
    assert secret not in mask_command([before, f"ghp_{secret}", after])


def modules_after_masking(text):
    code = (
        "import sys; before = set(sys.modules); from heimdall.base.secrets import mask_secrets;"
        "mask_secrets(sys.argv[1]); print(*set(sys.modules) - before)"
    )
    return set(run_argv([sys.executable, "-c", code, text]).stdout.split()) - {"__future__"}


@pytest.mark.parametrize("text", ["Use Redis for the queue", "It's slow (see main.py): run `ls -l | wc` and retry"])
def test_ordinary_text_imports_no_finder(text):
    shared = {"heimdall", "heimdall.base", "heimdall.base.secrets", "heimdall.base.secrets.spans"}
    assert modules_after_masking(text) == shared


def test_the_finders_import_nothing_from_outside():
    modules = modules_after_masking(f"password=hunter2 ghp_{RANDOM} mysql -pabc | echo 'a@b' (private kind secret)")
    assert "heimdall.base.secrets.vendors" in modules
    assert all(module.startswith("heimdall") for module in modules)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("API_TOKEN=hunter2x9z npm test", "API_TOKEN=[REDACTED] npm test"),
        (
            "aws configure set aws_secret_access_key hunter2x9z && ls",
            "aws configure set aws_secret_access_key [REDACTED] && ls",
        ),
        ("npm config set //r/:_authToken hunter2x9z", "npm config set //r/:_authToken [REDACTED]"),
        ("run --secret 'a b' now", "run --secret '[REDACTED]' now"),
    ],
)
def test_a_line_of_shell_loses_its_secrets_and_keeps_the_rest(line, expected):
    assert mask_line(line) == expected
