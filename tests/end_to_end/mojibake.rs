//! Mojibake in whole inputs: other records as evidence, and the counts.

use crate::sandbox::Sandbox;

const CLEAR: &str = "鏂囨。宸茬粡涓婁紶\n鐢ㄦ埛鐧诲綍鎴愬姛\n";
/// On its own, this could be meant as it is.
const DOUBTFUL: &str = "Jos茅\n";

#[test]
fn a_doubtful_record_follows_the_others_of_its_input() {
    let sandbox = Sandbox::new();
    sandbox.write("alone", DOUBTFUL).write("among", CLEAR.repeat(3) + DOUBTFUL);
    assert_eq!(sandbox.run("hanpipe run repair alone").text(), DOUBTFUL);
    assert!(sandbox.run("hanpipe run repair among").text().ends_with("用户登录成功\nJosé\n"));
    assert!(sandbox.run("hanpipe explain --file among --line 7").text().contains("UTF-8 was read as GBK"));

    let values = CLEAR.repeat(3) + DOUBTFUL;
    let pipeline = hanpipe::Pipeline::preset("repair").unwrap();
    assert_eq!(pipeline.process_batch(values.lines()).unwrap()[6], "José");
    let mut last = String::new();
    pipeline.processor().decode(values.lines().map(str::as_bytes), |value| last = value.unwrap().into());
    assert_eq!(last, "José");
}

#[test]
fn the_evidence_does_not_depend_on_the_threads() {
    let clean = "用户登录成功 user=alice\n".repeat(9000);
    let input = [&clean, DOUBTFUL, &clean, &CLEAR.repeat(2000), DOUBTFUL].concat().repeat(3);
    let sandbox = Sandbox::new();
    sandbox.write("in", input);
    let output = sandbox.run("hanpipe run repair in --threads 1").text();
    assert!(output.contains("José") && output.contains(DOUBTFUL));
    assert!(sandbox.run("hanpipe run repair in --threads 4").text() == output);
}

#[test]
fn each_kind_is_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("in", format!("好的\n{CLEAR}▓╞╬±▒¿▒φ/╡┌╚²╝╛╢╚╗π╫▄.xlsx\n"));
    let table = sandbox.run("hanpipe detect in").text();
    assert!(table.contains("mojibake: 2 lines of utf-8 read as gbk, first at in:2"), "{table}");
    assert!(table.contains("mojibake: 1 line of gb18030 read as cp437, first at in:4"), "{table}");

    sandbox.run("hanpipe run repair in --report report.json").text();
    let report: serde_json::Value = serde_json::from_str(&sandbox.run("cat report.json").text()).unwrap();
    let expected = serde_json::json!([
        { "written": "utf-8", "read_as": "gbk", "records": { "count": 2, "first_lines": [2, 3] } },
        { "written": "gb18030", "read_as": "cp437", "records": { "count": 1, "first_lines": [4] } },
    ]);
    assert_eq!(report["inputs"][0]["repairs"], expected);
}

#[test]
fn a_column_of_one_mistake_keeps_its_clean_records_and_guesses_no_lost_character() {
    let misread = |label: &str, read_as: &'static encoding_rs::Encoding, text: &str| {
        read_as.decode(&crate::sandbox::encoded(label, text)).0.into_owned()
    };
    let russian = "Не удалось подключиться к базе данных\n".repeat(40);
    let clean = "Déjà vu à Orléans\nПривет, мир\n";
    let sandbox = Sandbox::new();
    sandbox.write("ru", misread("windows-1251", encoding_rs::WINDOWS_1252, &russian) + clean);
    assert_eq!(sandbox.run("hanpipe run repair ru").text(), russian + clean);

    // This € is A2 E3. As 80, it would make 靀 of 面.
    let garbled = "鐧诲綍鎴愬姛涔嬪悗鐨勯\u{3009}闈€\u{fffd}\u{fffd}\n";
    sandbox.write("zh", CLEAR.repeat(20) + garbled).write("alone", garbled);
    for name in ["zh", "alone"] {
        let output = sandbox.run(&format!("hanpipe run repair {name}")).text();
        assert!(output.ends_with("登录成功之后的页面\\xe3\u{fffd}\n"), "{output}");
    }
}
