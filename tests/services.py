"""InterPro, Pfam's releases, NCBI and UniProt on loopback, with faults to order."""

import gzip
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

ACCESSION = re.compile(r"[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2}")
MODIFIED = "Mon, 01 Jul 2019 00:00:00 GMT"


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    sent: float = 1.0  # the share of the body that goes out before the connection closes
    stalls: bool = False


def as_json(content, status=200, headers=None):
    return Reply(status, json.dumps(content).encode(), headers or {})


# A fault turns the reply that was due into another.
def status(code, headers=None):
    return lambda due: Reply(code, b"", headers or {})


def body(content):
    return lambda due: Reply(200, content)


def cut(due):
    return Reply(due.status, due.body, due.headers, sent=0.5)


def stall(due):
    return Reply(due.status, due.body, due.headers, sent=0.5, stalls=True)


def shortened(due):
    """Half the body, passed off as all of it."""
    return Reply(due.status, due.body[: len(due.body) // 2])


html = body(b"<!DOCTYPE html>\n<html><body>Down for maintenance</body></html>\n")


def stockholm(accession, rows):
    """A Pfam record. `rows` holds (entry name, accession, aligned text)."""
    lines = ["# STOCKHOLM 1.0", "#=GF ID   Made_up", f"#=GF AC   {accession}"]
    lines += ["#=GF RA   Müller A;", "#=GF DR   URL; https://", f"#=GF SQ   {len(rows)}"]
    lines += [f"#=GS {name}  AC {protein}.1" for name, protein, _ in rows]
    lines += [f"{name}  {text}" for name, _, text in rows]
    return "\n".join([*lines, "//\n"])


def md5(content):
    return hashlib.md5(content).hexdigest()


class Services:
    """Use as a context manager. Fill the attributes, and give the config `urls`."""

    def __init__(self):
        self.release = "38.0"
        self.alignments = {}  # (family, full or seed): Stockholm text
        self.retired = set()
        self.files = {}  # path: bytes
        self.ranges = True
        self.active = {}  # accession: taxid
        self.merged = {}  # accession: its successor
        self.archive = {}  # UPI: {accession.version, or another database's id: taxid}
        self.page_size = 500
        self.requests = []
        self.strays = []  # hosts that a client tried to reach through `fence`
        self._faults = []
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.services = self
        self.base = f"http://127.0.0.1:{self._server.server_port}"
        self.urls = {key: f"{self.base}/{key}" for key in ("interpro", "pfam", "ncbi", "uniprot")}
        self.urls["speclist"] = f"{self.base}/speclist.txt"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def fence(self):
        """Environment variables that send any request for another host here, to be refused."""
        proxies = {"http_proxy": self.base, "https_proxy": self.base, "no_proxy": "127.0.0.1"}
        return proxies | {name.upper(): value for name, value in proxies.items()}

    def fail(self, pattern, *faults):
        """Spoil the next requests that match, one fault each; None lets one pass."""
        self._faults.append((pattern, list(faults)))

    def asked(self, pattern):
        return [request for request in self.requests if re.search(pattern, request)]

    def add_release(self, number, records, kind="full"):
        folder, name = f"/pfam/Pfam{number}", f"Pfam-A.{kind}.gz"
        packed = self.files[f"{folder}/{name}"] = gzip.compress(
            "".join(records).encode("latin-1"), 1
        )
        self.files[f"{folder}/md5_checksums"] = f"{'0' * 32}  x\n{md5(packed)}  {name}\n".encode()
        version = f"Pfam release       : {number}\nPfam-A families    : {len(records)}\n"
        self.files[f"{folder}/Pfam.version.gz"] = gzip.compress(version.encode())

    def add_taxdump(self, content):
        self.files["/ncbi/taxdump.tar.gz"] = content
        self.files["/ncbi/taxdump.tar.gz.md5"] = f"{md5(content)}  taxdump.tar.gz\n".encode()

    def answer(self, target, headers):
        self.requests.append(target)
        parts = urlsplit(target)
        query = {key: values[0] for key, values in parse_qs(parts.query, True).items()}
        if parts.path.startswith("/interpro/"):
            due = self._interpro(parts.path, query)
        elif parts.path.startswith("/uniprot/"):
            due = self._uniprot(parts.path, query) if len(target) < 8000 else Reply(414)
            due.headers["x-uniprot-release"] = "2026_02"
        else:
            due = self._file(parts.path, headers)
        for pattern, faults in self._faults:
            if faults and re.search(pattern, target):
                return fault(due) if (fault := faults.pop(0)) else due
        return due

    def _file(self, path, headers):
        if path not in self.files:
            return Reply(404, b"<html>Not Found</html>")
        content, about = self.files[path], {"Last-Modified": MODIFIED, "Accept-Ranges": "bytes"}
        if self.ranges and "Range" in headers and headers["If-Range"] == MODIFIED:
            start = int(re.fullmatch(r"bytes=(\d+)-", headers["Range"])[1])
            about["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            return Reply(206, content[start:], about)
        return Reply(200, content, about)

    def _interpro(self, path, query):
        if path == "/interpro/":
            databases = {"databases": {"pfam": {"version": self.release}}}
            return as_json(databases, headers={"InterPro-Version": "107.0"})
        if not (match := re.fullmatch(r"/interpro/entry/pfam/(PF\d{5})/", path)):
            return as_json({"Error": "bad accession"}, 404)
        if match[1] in self.retired:
            return as_json({"accession": match[1], "deletion_date": "2020-01-01"}, 410)
        own = {f"alignment:{k}": t for (f, k), t in self.alignments.items() if f == match[1]}
        if not own:
            return Reply(204)
        if "annotation" not in query:
            counts = {kind: text.count("#=GS") for kind, text in own.items()}
            return as_json({"metadata": {"entry_annotations": counts}})
        if query["annotation"] not in own:
            return as_json({"Error": "no such annotation"}, 404)
        packed = gzip.compress(own[query["annotation"]].encode(), 1)
        return Reply(200, packed, {} if "download" in query else {"Content-Encoding": "gzip"})

    def _uniprot(self, path, query):
        if path == "/uniprot/uniprotkb/accessions":
            asked = query["accessions"].split(",")
            if len(asked) > 1000 or not all(map(ACCESSION.fullmatch, asked)):
                return as_json({"messages": ["invalid accessions"]}, 400)
            current = sorted({self.merged.get(a, a) for a in asked} & self.active.keys())[::-1]
            page, headers = self._page(current, path, query)
            lines = ["Entry\tOrganism (ID)", *(f"{a}\t{self.active[a]}" for a in page), ""]
            return Reply(200, "\n".join(lines).encode(), headers)
        if path == "/uniprot/uniparc/search":
            asked = {term.removeprefix("uniprotkb:") for term in query["query"].split(" OR ")}
            if len(asked) > 51:
                return as_json({"messages": ["too many OR conditions"]}, 400)
            results = [
                {
                    "uniParcId": upi,
                    "uniProtKBAccessions": [name for name in links if ACCESSION.match(name)],
                    "organisms": [{"taxonId": taxid} for taxid in set(links.values())],
                }
                for upi, links in self.archive.items()
                if any(name.partition(".")[0] in asked for name in links)
            ]
        elif match := re.fullmatch(r"/uniprot/uniparc/(\w+)/databases", path):
            results = [
                {"id": name.partition(".")[0], "organism": {"taxonId": taxid}}
                for name, taxid in self.archive[match[1]].items()
                if name.startswith(query["id"])
            ]
        else:
            return Reply(404)
        page, headers = self._page(results, path, query)
        return as_json({"results": page}, headers=headers)

    def _page(self, items, path, query):
        start = int(query.get("cursor", 0))
        stop = start + min(self.page_size, int(query.get("size", 25)))
        link = f'<{self.base}{path}?{urlencode(query | {"cursor": stop}, safe=",")}>; rel="next"'
        return items[start:stop], {"Link": link} if stop < len(items) else {}


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.services.strays.append(self.path)
        self.send_error(403)

    def do_GET(self):
        services = self.server.services
        if not self.path.startswith("/"):
            return self.do_CONNECT()
        reply = services.answer(self.path, self.headers)
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        try:
            self.wfile.write(reply.body[: int(reply.sent * len(reply.body))])
        except ConnectionError:  # the client has seen enough
            return None
        return services._closing.wait() if reply.stalls else None

    def log_message(self, *_):
        pass
