//! Under any chain of stages, another parser reads a document's output, and finds the structure of the input.

use super::promises::skeleton;
use super::random::{self, chain, toml};
use super::{FAST, RECORD_PATH, config};
use crate::Pipeline;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect};
use sqlparser::tokenizer::{Token, Tokenizer};

fn text() -> impl Strategy<Value = String> {
    const SYNTAX: &[&str] = &["'", "＇", "＜", "＞", "＆", "］］＞", "＼Ｎ", "誠", "\n", "<b>", "--", "／＊"];
    vec((random::text(), select(SYNTAX)), 0..3)
        .prop_map(|parts| parts.into_iter().map(|(text, sign)| text + sign).collect())
}

fn label() -> impl Strategy<Value = &'static str> {
    select(&["utf-8", "gb18030"][..])
}

fn convert(format: &str, label: &str, chain: &[&str], text: &str) -> String {
    let toml = toml(&format!("format = '{format}'"), &format!("from = '{label}',"), chain, "");
    let (output, report) = FAST.run(&toml, &random::encode(label, text));
    assert!(report.error.is_none() && report.malformed_records.count == 0, "{report:?}");
    String::from_utf8(output).unwrap()
}

/// Each element's depth, name and attribute names.
fn xml_structure(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap_or_else(|error| panic!("{error}: {xml}"));
    let describe = |node: roxmltree::Node| {
        let attributes: Vec<_> = node.attributes().map(|attribute| attribute.name()).collect();
        format!("{} {:?} {attributes:?}", node.ancestors().count(), node.tag_name())
    };
    document.descendants().filter(roxmltree::Node::is_element).map(describe).collect()
}

/// The tokens, with each literal emptied.
fn sql_structure(dialect: &dyn Dialect, sql: &str) -> Vec<Token> {
    let tokens = Tokenizer::new(dialect, sql).tokenize().unwrap_or_else(|error| panic!("{error}: {sql}"));
    let emptied =
        |token| if let Token::SingleQuotedString(_) = token { Token::SingleQuotedString(String::new()) } else { token };
    tokens.into_iter().map(emptied).collect()
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn json_keeps_its_syntax_and_keys(object in random::json_object(text()), chain in chain(), label in label()) {
        let value: serde_json::Value = serde_json::from_str(&object).unwrap();
        let output = convert("json", label, &chain, &format!("{value:#}"));
        prop_assert_eq!(skeleton(serde_json::from_str(&output).unwrap()), skeleton(value));
    }

    #[test]
    fn xml_keeps_its_elements(texts in vec(text(), 4), chain in chain(), label in label()) {
        let texts: Vec<String> = texts.iter().map(|text| text.replace(|ch| ch < ' ' && ch != '\n', "")).collect();
        let escaped = |index: usize| texts[index].replace('&', "&amp;").replace('<', "&lt;");
        let xml = format!(
            "<訂單 a=\"{}\"\n B='{}'>{}<B><![CDATA[{}]]></B></訂單>",
            escaped(0).replace('"', "&quot;"),
            escaped(1).replace('\'', "&apos;"),
            escaped(2),
            texts[3],
        );
        prop_assert_eq!(xml_structure(&convert("markup", label, &chain, &xml)), xml_structure(&xml));
    }

    #[test]
    fn sql_keeps_its_tokens(texts in vec(text(), 1..4), chain in chain(), label in label(), is_mysql: bool) {
        let (dialect, start): (&dyn Dialect, _) = if is_mysql {
            (&MySqlDialect {}, "INSERT INTO `功`")
        } else {
            (&PostgreSqlDialect {}, "SET standard_conforming_strings = on;\nINSERT INTO \"功\"")
        };
        let escaped = |text: &String| {
            if is_mysql { text.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n") } else { text.replace('\'', "''") }
        };
        let sql = format!("{start} VALUES ('{}');", texts.iter().map(escaped).collect::<Vec<_>>().join("', NULL, '"));
        prop_assert_eq!(sql_structure(dialect, &convert("sql", label, &chain, &sql)), sql_structure(dialect, &sql));
    }

    #[test]
    fn tsv_keeps_its_cells_and_nulls(cells in vec(proptest::option::of(text()), 2..5), chain in chain(), label in label()) {
        let escaped = |text: &String| text.replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n");
        let row: Vec<String> = cells.iter().map(|cell| cell.as_ref().map_or(r"\N".into(), escaped)).collect();
        let output = convert("tsv", label, &chain, &row.join("\t"));
        let nulls: Vec<bool> = output.split(['\t', '\n']).map(|cell| cell == r"\N").collect();
        prop_assert_eq!(nulls, cells.iter().map(Option::is_none).collect::<Vec<_>>());
    }

    #[test]
    fn a_dirty_document_equals_the_record_path(
        format in select(&["json", "sql", "markup"][..]),
        input in random::mixed_lines(),
        chain in chain(),
    ) {
        let pipeline = Pipeline::from_toml(&toml(&format!("format = '{format}'"), "", &chain, "")).unwrap();
        prop_assert_eq!(FAST.outcome(&pipeline, &input), RECORD_PATH.outcome(&pipeline, &input));
    }
}
