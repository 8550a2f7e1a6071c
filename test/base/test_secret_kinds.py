"""Each kind of secret, and what only looks like one. The labels are model-labelled.

In a template, `§` is a password of letters and digits, `¶` one of small letters, and `¤` a key.
"""

import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.secrets import mask_command, mask_secrets
from heimdall.base.secrets.spans import MASK

HEX = "0123456789abcdef"


def run(length, chars=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(chars, k=length))


def filled(template, password="Tr0ub" + "4dor9"):
    return template.replace("§", password).replace("¶", "sword" + "fish").replace("¤", run(40))


def masked(template):
    return template.replace("§", MASK).replace("¶", MASK).replace("¤", MASK)


COMMANDS = [
    "curl -u ¤: https://api.test/v1",
    "http -a admin:§ https://api.test",
    "htpasswd -b users admin §",
    "redis-cli AUTH §",
    "keytool -storepass §",
    "gh secret set NAME --body ¤",
    "echo § | docker login -u dev --password-stdin",
    # siblings
    "curl https://api.test/charges -u '¤:'",
    "curl -s --user ¤:X https://api.test",
    "xh -a admin:§ :8080/health",
    "htpasswd -nbB admin ¶",
    "htpasswd -bc /etc/nginx/.htpasswd admin §",
    "redis-cli -h cache -p 6380 auth default §",
    "keytool -list -keystore app.jks -storepass ¶",
    "jarsigner -keypass § app.apk release",
    "gh secret set DEPLOY -b '¤'",
    "fly secrets set DATABASE=§",
    "kubectl create secret generic db --from-literal=conn=§",
    "aws secretsmanager create-secret --name db --secret-string §",
    "az keyvault secret set --name db --value §",
    "vault kv put secret/db value=§",
    "vault login ¤",
    "rabbitmqctl add_user app §",
    "mysqladmin -u root password §",
    "smbclient //nas/share -U dev%§",
    "mosquitto_pub -u dev -P § -t news",
    "7z a -p§ out.7z notes",
    "openssl enc -aes-256-cbc -k §",
    "nmcli dev wifi connect Home password §",
    "wget --user dev --password ¶ https://files.test",
    "sqlplus app/§@orcl",
    "net user dev § /add",
    "npm config set //registry.test/:_authToken ¤",
    "ngrok config add-authtoken ¤",
    "echo '¶' | sudo -S apt update",
    "echo -n ¤ | gh auth login --with-token",
    "printf '%s' § | podman login --password-stdin quay.test",
    'echo "§" | gpg --batch --passphrase-fd 0 -d a.gpg',
    "echo § | kinit dev",
    "echo ¤ | wrangler secret put API",
    "docker login -u dev --password-stdin <<< §",
    "curl -u¤: https://api.test",
    "gh secret set NAME -b¤",
    "doppler secrets set API ¤",
    "yes § | passwd dev",
    "echo § | ssh-add",
    "useradd -p § dev",
    "ConvertTo-SecureString '§' -AsPlainText",
    "echo §|helm registry login r.test --password-stdin",
]
TEXTS = [
    "app:§@tcp(db:3306)/app",
    "jdbc:oracle:thin:app/§@db:1521/orcl",
    "db:5432:app:app:§",
    "machine api.test\n login dev\n password ¶",
    ".dockerconfigjson: ¤",
    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  url: ¤\n  user: ¶\ntype: Opaque",
    'psk="§"',
    "CREATE USER app IDENTIFIED BY '§'",
    "ALTER ROLE app PASSWORD '¶'",
    "define('DB_PASSWORD', '§')",
    'auth=("admin", "§")',
    'smtp.login("dev@example.com", "§")',
    "the password for the staging database is §",
    "here is my API key for the weather service: ¤",
    "the credentials are §",
    "the login for staging is admin:§",
    "login: admin / §",
    "password:\n§",
    # siblings
    'sql.Open("mysql", "root:¶@unix(/tmp/mysql.sock)/app")',
    "DSN=app:§@db.internal:5432/app",
    "jdbc:oracle:thin:app/¶@//db.test:1521/orcl",
    "*:*:*:postgres:¶",
    "echo 'db.example.com:5432:*:app:§' >> ~/.pgpass",
    "jdbc:sqlserver://db;user=sa;password=§;encrypt=true",
    "default login anonymous password ¶",
    "machine h.test login dev password ¶",
    "machine h.test\n\tpassword ¶\n\tlogin dev",
    "stringData:\n  config: |\n    ¶\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  mode: fast",
    '{"kind":"Secret","data":{"a":"¤","b":"¶"}}',
    '{\n  "data": {\n    "a": "¤"\n  },\n  "kind": "Secret"\n}',
    "items:\n- data:\n    a: ¤\n  kind: Secret\n- data:\n    b: plain\n  kind: ConfigMap",
    "[Peer]\nPresharedKey = ¤",
    "wpa-psk §",
    "requirepass ¶",
    "storePassword '¶'",
    '<property name="password" value="§"/>',
    "create user 'app'@'%' identified with mysql_native_password by '¶';",
    "ALTER USER scott IDENTIFIED BY ¶;",
    "CREATE LOGIN app WITH PASSWORD = N'§';",
    "SET PASSWORD FOR 'app'@'%' = '§';",
    "create role app with login encrypted password '¶';",
    'db.createUser({user: "app", pwd: "¶"})',
    'props.setProperty("db.password", "¶");',
    'os.getenv("API_KEY", "¤")',
    'HTTPBasicAuth("admin", "¶")',
    'DriverManager.getConnection(url, "app", "§");',
    'new PDO("mysql:host=db", "app", "§");',
    'mysqli_connect("localhost", "root", "§", "shop");',
    'req.SetBasicAuth("admin", "§")',
    'new NetworkCredential("dev", "§")',
    'ds.setPassword("¶");',
    'signInWithEmailAndPassword(auth, "a@b.test", "§")',
    'ftp.login(\n    "dev",\n    "§",\n)',
    "auth: ['admin', '§']",
    'jwt.sign(payload, "§")',
    'page.fill("#password", "§")',
    "The root password on the old server was `§`.",
    "I changed the password for bob to §",
    "my token for the CI runner is ¤",
    "use § as the password",
    "login for staging: admin/§",
    "you can log in with admin / § to see it",
    "username admin and password §",
    "Here's the API key:\n\n```\n¤\n```",
    "the wifi password's §",
    "Password for user postgres: §",
    "127.0.0.1:6379> AUTH §",
    "cat <<EOF | docker login --password-stdin\n§\nEOF",
    'smtp.login(os.environ["USER"], "§")',
    'smtp.login(os.getenv("USER"), "§")',
    'Credentials.basic("dev", "§")',
    "the admin password, if you need it, is §",
    "user admin, pass §",
    "user/pass: admin / §",
    "the secret we use for webhooks is ¤",
]
TOKENS = [
    *(prefix + run(32) for prefix in ("sb_" + "secret_", "pscale_" + "pw_", "glc_", "tvly-", "tvly-dev-")),
    *(prefix + run(120) + "+/" + run(130) + "==" for prefix in ("ops_" + "eyJ", "fm2_")),
    f"re_{run(8)}_{run(24)}",
    f"xkeysib-{run(64, HEX)}-{run(16)}",
    f"{run(32, HEX)}-us21",
    # siblings
    *(prefix + run(44) for prefix in ("acme_", "napi_", "phx_", "xau_", "pcsk_", "secret_", "vercel_blob_rw_")),
    f"key-{run(32, HEX)}",
    f"sk_{run(48, HEX)}",
    f"pat{run(14)}.{run(64, HEX)}",
    f"{run(14)}.atlasv1.{run(67)}",
    f"abc8Q~{run(34)}",
    f"{run(26)}.{run(6)}.{run(38)}",
    f"pat-na1-{run(8, HEX)}-{run(4, HEX)}-{run(4, HEX)}-{run(4, HEX)}-{run(12, HEX)}",
]
ORDINARY = [
    '"jsonwebtoken": "^9.0.2",',
    '"next-auth": "^4.24.5",',
    "password: hashedPassword",
    "access_token: AccessToken",
    "password = new_value",
    "secret = row.value",
    '"forgotPassword": "Forgot your password?"',
    'ACCESS_TOKEN = "access_token"',
    'STORAGE_KEY = "theme"',
    "the token is base64-encoded",
    "--- PASS: TestLogin2FA (0.01s)",
    "List<Private> items = load();",
    # siblings
    '"next-auth": "5.0.0-beta.25", "generate-password": "~1.7", "csrf-token": "workspace:*"',
    "google-auth = '>=2.0,<3'",
    "  jsonwebtoken: 9.0.2",
    "apiKey: config.key,",
    "password: req.body.password",
    "password: Option<String>,",
    "fn check(password: &str)",
    "secret: Uint8Array;",
    "self.password = password1",
    "const token = await getToken();",
    "refresh_token = payload.refresh",
    "api_key = provider_key",
    "client_secret: ClientSecret",
    "password = candidate",
    "token: oauth2Token",
    "password: newPassword1,",
    'GRANT_TYPE_PASSWORD = "password"',
    'authenticate("local", "session")',
    "User(password=hashed_pw)",
    "password: Mapped[str]",
    '"password": "Password",',
    '"confirmPassword": "Confirm password",',
    '"wrongPassword": "That did not work. Try again."',
    '"apiKey": "API key"',
    '"password": "Mot de passe"',
    'RESET_PASSWORD = "auth/RESET_PASSWORD"',
    'const TOKEN_KEY = "auth_token";',
    'SESSION_KEY = "cart"',
    'THEME_KEY = "darkModeState"',
    'API_KEY = "x-api-key"',
    "REFRESH_TOKEN: 'refreshToken',",
    "the password is bcrypt-hashed, and the secret is AES256-encrypted",
    "the token is 256-bit, the key is ed25519",
    "the password for the staging database is in 1Password",
    "the token for the next page is returned in the response",
    "the credentials are in config/secrets2.yml",
    "the login page is at https://app.test/login2",
    "PASS: test_ipv6_login",
    "testDelete[auth=false](org.s3a.ITestS3Guard) failed",
    "get(from, key), !(desc = __getOwnPropDesc(from, key))",
    "PASS src/auth2.test.ts (5.2 s)",
    "Tests run: 1, Time elapsed: 9.1 s <<< FAILURE! - in TestLogin",
    "fn f() -> Key<Private> { PKey::<Private>::new() }",
    "wrap it in `<private>` to hide it",
    "docker run -u 1000:1000 -p 8080:80 app",
    "git push -u origin feature/oauth2; rsync -a web1:backup2024 .",
    "echo hello | grep password",
    "echo $TOKEN | docker login --password-stdin",
    "gh secret set NAME < key.txt",
    "redis-cli auth fails after the upgrade",
    "npm i left-pad@1.3.0; uses: actions/checkout@v4; mailto:john99@example.com",
    "src/app.py:1234:error:unused:name",
    "2001:4860:abcd:ef01:1234:5678:9abc:def0",
    "rows are identified by 'name'",
    "kind: ConfigMap\ndata:\n  mode: fast\n# not a Secret",
    'pick("password", "email"); t("auth.password", "Password")',
    'connect("db1.example.com", "app"); login(user, password)',
    'socket.connect("server01", 80)',
    f"msg_01{run(22)} toolu_01{run(22)} pk_live_{run(40)} sha512-{run(86)}== build-{run(40, HEX)}",
    "test_ThatTheUserCanLogInWithTwoFactorAuth2024, use_XMLHttpRequestForAllTheAPICallsInIE11",
    "password:\n  secretKeyRef:\n    name: db2-main",
]


def short(text):
    return ascii(text[:32])


@pytest.mark.parametrize("template", COMMANDS + TEXTS, ids=short)
def test_only_the_secret_is_masked(template):
    assert mask_secrets(filled(template)) == masked(template)
    assert mask_secrets(masked(template)) == masked(template)


@pytest.mark.parametrize("template", COMMANDS, ids=short)
def test_a_shown_command_is_masked_alike(template):
    assert mask_command(["sh", "-c", filled(template)]) == "sh -c " + masked(template)
    assert mask_command(filled(template).split()).replace("'", "") == masked(template).replace("'", "")


@pytest.mark.parametrize(
    "template", ["the credentials are admin:§", "creds: admin/§", "xh --auth admin:§", "openssl rsa -passin pass:§"]
)
def test_a_pair_under_a_secret_name_loses_its_password(template):
    assert filled("§") not in mask_secrets(filled(template))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("List<Private> a; <private>x</private> b", f"List<Private> a; {MASK} b"),
        ("<private>List<Private> x</private> b", f"{MASK} b"),
        ("a<Private>x</Private> b", f"a{MASK} b"),
        ("a<private>never closed", f"a{MASK}"),
        ("a <Private>never closed", f"a {MASK}"),
    ],
)
def test_a_private_span_is_told_from_a_generic(text, expected):
    assert mask_secrets(text) == expected


@given(st.sampled_from([text for text in COMMANDS + TEXTS if "§" in text]), st.integers())
def test_any_password_of_letters_and_digits_is_masked(template, seed):
    chance = random.Random(seed)
    password = "Q" + "".join(chance.choices(string.ascii_letters + string.digits, k=chance.randint(6, 20))) + "7z"
    assert password not in mask_secrets(filled(template, password))


@given(st.lists(st.sampled_from(COMMANDS + TEXTS + ORDINARY), max_size=4), st.sampled_from(["\n", " ", ""]))
def test_a_mix_of_kinds_is_masked_once_for_all(templates, glue):
    once = mask_secrets(filled(glue.join(templates)))
    assert mask_secrets(once) == once


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
def test_a_token_needs_no_name(token):
    assert mask_secrets(f"try {token}.") == f"try {MASK}."


@pytest.mark.parametrize("kind", ["services", "triggers", "workflows"])
def test_any_slack_webhook_is_masked(kind):
    url = f"https://hooks.slack.com/{kind}/"
    assert mask_secrets(f"{url}T01/123/{run(32, HEX)}") == url + MASK


@pytest.mark.parametrize("text", ORDINARY, ids=short)
def test_what_only_looks_like_a_secret_is_kept(text):
    assert mask_secrets(text) == text
