from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.memory.extraction import PREDICATES, Fact, entity_type, extract_facts
from support.labelled_edges import edges, read_cases, score

SENTENCES = Path(__file__).parent / "sentences"
DIAGRAM = {
    "User Workspace -> migrated_to -> Antigravity CLI",
    "User Workspace -> impacts -> SRE Agent Config",
    "Antigravity CLI -> requires -> mcp_config.json",
}


@pytest.mark.parametrize("name", ["first.txt", "second.txt", "third.txt"])
def test_precision_and_recall_hold_their_floor(name):
    precision, recall, errors = score(read_cases(SENTENCES / name))
    assert precision >= 0.95 and recall >= 0.95, "\n".join(errors)


@pytest.mark.parametrize(
    "text",
    [
        "{w} migrated to {c}. {w} impacts {s}. {c} requires {m}.",
        "{w} migrated to {c}\r\n{w} impacts {s}\r\n{c} requires {m}",
        "\ufeff- {w} migrated to {c}\n- {w} impacts {s}\n- {c} needs {m}",
        "{w} migrated to {c}, {w} impacts {s} and {c} requires {m}",
        "{w} was migrated to {c}, which requires {m}, and impacts {s}.",
        "{w}, which impacts {s}, has been migrated to {c}, which in turn requires the {m} file.",
        "{w} impacts {s} and was migrated to {c} that requires a valid `{m}` to start.",
        "{w} was migrated to {c}. It affects {s}. The CLI requires {m}.",
        "Last week we migrated {w} over to {c} (which requires {m}), impacting {s}.",
        "In March {w} migrated to {c}. This impacts {s}. {m} is required by {c}.",
        "{w} is now migrated to {c}; {s} is impacted by {w}; {c} requires {m}",
        "The migration of {w} to {c} impacts {s}, because {c} requires {m}.",
        "After migrating {w} to {c}, we found that {c} requires {m}. {w} has an impact on {s}.",
        "{w} was migrated\nto {c}, which requires\n{m}. {w} impacts {s}.",
    ],
)
@pytest.mark.parametrize("form", ["{}", "the {}", "**{}**", '"{}"', "[{}]"])
def test_the_diagram_comes_out_however_it_is_phrased(text, form):
    w, c, s = (form.format(name) for name in ("User Workspace", "Antigravity CLI", "SRE Agent Config"))
    assert edges(text.format(w=w, c=c, s=s, m="mcp_config.json")) == DIAGRAM


def test_a_fact_carries_both_types_and_is_given_once():
    assert extract_facts("@deployer uses src/app.py. @Deployer uses src/app.py.") == [
        Fact("@deployer", "agent", "uses", "src/app.py", "path")
    ]


@pytest.mark.parametrize(
    ("text", "edge"),
    [
        ("[Foo] -> depends_on -> [Bar]", "Foo -> depends_on -> Bar"),
        ("[infra] Foo uses [Bar](https://bar.test).", "Foo -> uses -> Bar"),
        ("Foo requires numpy>=1.20", "Foo -> requires -> numpy"),
        (r"Foo uses C:\Users\me\app.ini", r"Foo -> uses -> C:\Users\me\app.ini"),
        ("Read Replica depends on Primary DB", "Read Replica -> depends_on -> Primary DB"),
        ("C# uses .NET 8.", "C# -> uses -> .NET 8"),
        ("Zürich-Dienst uses Redis.", "Zürich-Dienst -> uses -> Redis"),
        ("The gateway in staging uses Envoy.", "gateway -> uses -> Envoy"),
        ("Foo uses Redis, the session cache.", "Foo -> uses -> Redis"),
        ("Foo doesn\u2019t use Bar but requires Baz.", "Foo -> requires -> Baz"),
    ],
)
def test_one_edge(text, edge):
    assert edges(text) == {edge}


@pytest.mark.parametrize(
    "text",
    [
        "None of Foo, Bar and Baz use Qux.",
        "It isn't the case that Foo uses Bar and Baz uses Qux.",
        "It is not true that\nFoo uses Bar.",
        "Foo should use Bar and require Baz.",
        "Foo uses Bar, I think.",
        "Foo requires Bar only when Baz is on.",
        "Foo uses Redis or Memcached.",
        "~~Foo uses Bar~~",
        "Options:\n- Foo uses Bar",
        "Foo does not require:\n- Bar",
        "The link between Foo and Bar uses TLS.",
        "A bug in Kafka affects Solr.",
        "Clients that use TLS are slow.",
        "Foo crashed.\n\nIt uses Bar.",
        "Foo crashed. We chose Baz because it uses Bar.",
        "```\nFoo uses Bar",
        "{code:java}\nFoo uses Bar\n{code}",
        "public class Foo extends Bar",
        "Foo requires [REDACTED]",
        "Foo requires `sk [REDACTED]`",
        "Foo uses Foo.",
        "Foo uses " + "B" * 121,
        "Foo uses Bar " + "and so on " * 200,
    ],
    ids=lambda text: text[:40],
)
def test_no_edge(text):
    assert edges(text) == set()


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("agent", ["@memory-agent", "Review Agent", "deploy_agent"]),
        ("path", ["src/app.py", "/etc/hosts", "~/My Notes/a.md", "C:\\app"]),
        ("acronym", ["OIDC", "S3", "CI/CD"]),
        ("artifact", ["mcp_config.json", "DATABASE_URL", "parse()", "date-fns", "@types/node", ".env"]),
        ("concept", ["SRE Agent Config", "Redis", "Python 3.11", "billing service", ""]),
    ],
)
def test_entity_type(kind, names):
    assert {name: entity_type(name) for name in names} == dict.fromkeys(names, kind)


WORDS = (
    "Foo Bar `x` the a A it this we which that uses requires migrated migrating replaced depends is was by on to from "
    "with and or not , . ; : ( ) [ ] - -> + >= 3.1 service migration of after all both \n \" ' * \udcff \x1b"
)


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=30).map(" ".join) | st.text())
def test_any_text_yields_only_well_formed_facts(text):
    for fact in extract_facts(f"Foo uses {text}"):
        assert fact.predicate in PREDICATES
        assert all(name and name.isprintable() and name == name.strip() for name in (fact.source, fact.target))
