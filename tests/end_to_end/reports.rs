//! The totals of a report, and the report as a page.

use crate::sandbox::{Sandbox, encoded};
use serde_json::{Value, json};

/// `b.log` has several blocks: GBK, then Big5 in its last quarter, and damage on each line of its second.
fn logs() -> Sandbox {
    let sandbox = Sandbox::new();
    let gbk = encoded("gbk", "08:15:02 用户登录成功，订单已经提交\n");
    let cut = [encoded("gbk", "08:15:02 本周末的活动已经取消"), b"\xb6\n".into()].concat();
    let big5 = encoded("big5", "08:15:02 訂單已經出貨請查收\n");
    sandbox
        .write("in/a.log", "顯卡\n")
        .write("in/b.log", [&gbk, &cut, &gbk, &big5].map(|line| line.repeat(8192)).concat())
        .write("in/c.gz", b"\x1f\x8b\x08")
        .write("in/d.png", b"\x89PNG\r\n\x1a\n\0\0\0\r")
        .write("p.toml", "stage = [{ type = 'halfwidth' }, { type = 'simplify' }]");
    sandbox
}

#[test]
fn the_json_report_has_totals() {
    let sandbox = logs();
    sandbox.run("hanpipe run p.toml in -o out/ --report r.json").ends(1, &[]);
    let totals = &serde_json::from_slice::<Value>(&sandbox.read("r.json")).unwrap()["totals"];
    let keys = ["inputs", "converted", "copied", "skipped", "failed", "records", "damaged_records", "invalid_bytes"];
    assert_eq!(keys.map(|key| &totals[key]), [4, 2, 1, 0, 1, 32_769, 8192, 8192]);
    assert_eq!(totals["encodings"], json!({ "big5": 8192, "gb18030": 24_576, "utf-8": 1 }));
    assert_eq!(totals["changes"][1], json!({ "stage": "simplify", "records": 8193 }));
}

#[test]
fn the_page_has_totals_the_worst_inputs_first_a_picture_and_samples() {
    let sandbox = logs();
    sandbox.run("hanpipe run p.toml in -o out/ --report r.html --threads 3").ends(1, &[]);
    let page = sandbox.text("r.html");
    let in_order = [
        "<b>32,769</b>records",
        "<td>in/c.gz",
        "<td>in/b.log",
        r#"style="left:0.0%;width:75.0%" title="gb18030 within lines 1 to 24576""#,
        r#"style="left:75.0%;width:25.0%" title="big5 within lines 24577 to 32768""#,
        r#"style="left:25.0%;width:25.0%" title="damage within lines 8193 to 16384""#,
        "<td>in/a.log",
        "in/d.png: not text",
        "<h3>simplify <small>changed 8,193 records",
        "in/a.log:1, utf-8",
        "<mark>顯</mark>卡",
        "<mark>显</mark>卡",
        "in/b.log:24578, big5",
        "<h3>Damage",
        "in/b.log:8193, gb18030",
        "<h3>From big5",
    ];
    in_order.iter().fold(&page[..], |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part}: {page}")).1);
    sandbox.run("hanpipe run p.toml in -o out/ --report again.html --threads 1").ends(1, &[]);
    assert!(sandbox.text("again.html") == page);
}

#[test]
fn data_in_the_page_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a&amp;'.log", "Ａ</div><script>alert(1)</script><img src=\"x\">\n");
    sandbox.run("hanpipe run gbi in -o out/ --report r.html").ends(0, &[]);
    let seen = sandbox.python(
        "from html.parser import HTMLParser
class Parser(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in ('script', 'img', 'link') and not {'src', 'href'} & dict(attributes).keys()
    def handle_data(self, text):
        if 'alert' in text or text.endswith('.log'): print(text)
Parser().feed(open('r.html').read())",
    );
    let lines: Vec<_> = seen.lines().collect();
    assert_eq!(lines[..2], ["in/a&amp;'.log", r#"</div><script>alert(1)</script><img src="x">"#]);
}

#[test]
fn the_page_of_many_inputs_has_the_worst_hundred() {
    let sandbox = Sandbox::new();
    for number in 0..300 {
        sandbox.write(format!("in/{number}.log"), "\u{fffd}\n".repeat(number % 150) + "fine\n");
    }
    sandbox.run("hanpipe convert in -o out --report r.html").ends(0, &[]);
    let page = sandbox.text("r.html");
    let rows: Vec<_> = page.split("<tr><td>").skip(1).map(|row| row.split('<').next().unwrap()).collect();
    assert_eq!((rows.len(), &rows[..3]), (100, &["in/149.log", "in/299.log", "in/148.log"][..]));
    assert!(page.contains("And 200 more inputs, 198 with damage."));
}
