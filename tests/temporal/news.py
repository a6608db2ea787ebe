"""A workspace of dated news. In each passage, the first mention is led by the second."""

from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import format_json_lines, write_file

COMPANIES = "Acme Borel Corvid Dalby Ember Fenwick Garnet Hollis"
PEOPLE = "Ann Bob Cy Dee Eve Flo Gus Hal Ida Jo Kit"
REPORT = (
    "Hollis is led by Kit. Its shares rose sharply after the firm won a large order from a port "
    "operator, and analysts expect further orders before the end of the year."
)
NEWS = [
    ("2001-05-02", "Acme is led by Ann."),
    ("2015-09-10", "Acme named Bob its chief executive on Tuesday, on a salary of $2 million."),
    ("2001-01-01", "Borel is led by Cy."),
    ("2010-01-01", "Borel is led by Dee."),
    (None, "Corvid was led by Eve from 1990 to 1995, and again from 2000 to 2004."),
    (None, "Dalby was led by Flo until 1980."),
    ("2020-06-01", "Ember dismissed its chief executive, Hal, last month."),
    ("2020-06-01", "Fenwick will be led by Ida."),
    (None, "Garnet is led by Jo."),
]


def make_newsroom(root):
    names = [(name, "company") for name in COMPANIES.split()]
    names += [(name, "person") for name in PEOPLE.split()]
    reprints = [("wire", REPORT), ("post", f"(Newswire) - {REPORT}"), ("wire", "Hollis, Kit.")]
    files = {
        "kb/entities.csv": "id,name,type\n" + "".join(f"{n.lower()},{n},{t}\n" for n, t in names),
        "kb/relations.csv": "id,aliases,single_valued,template\n"
        "led_by,chief executive,true,{head} is led by {tail}\n",
        "kb/triples.csv": "head,relation,tail,start_date,end_date\n"
        "dalby,led_by,gus,1980,9999-12-31\nember,led_by,hal,May 2012,\ngarnet,led_by,gus,,\n"
        "corvid,led_by,gus,1970,1975\nfenwick,led_by,gus,soon,\n",
        "kb/qualifiers.csv": "relation,name,type,template\n"
        "led_by,salary,quantity,{tail} leads {head} on a salary of {value}\n",
        "corpus/news.jsonl": format_json_lines(
            *({"id": f"n{i}", "date": date, "text": text} for i, (date, text) in enumerate(NEWS)),
            *({"id": f"r{i}", "source": s, "text": text} for i, (s, text) in enumerate(reprints)),
        ),
    }
    for name, text in files.items():
        write_file(root / name, text)
    (root / ".factmill").mkdir()
    return Newsroom(root)


class Newsroom(RuleWorkspace):
    relation = "led_by"
