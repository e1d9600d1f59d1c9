use super::*;
use crate::testing::{apply, check, check_unchanged, stage, try_apply, try_stage};

fn misread(text: &str, written: Encoding, read: Encoding) -> String {
    let mut bytes = Vec::new();
    let mut garbled = String::new();
    assert_eq!(written.encode_held(text, &mut bytes), text.len());
    assert_eq!(read.decode_valid(&bytes, &mut garbled), bytes.len(), "{text} as {read}");
    garbled
}

#[test]
fn any_encoding_read_as_any_other_is_undone_and_named() {
    let repair = stage("repair", "");
    let texts = [
        ("财务软件安装说明已经更新", "utf-8 gb18030"),
        ("會議記錄已經上傳完畢", "utf-8 big5"),
        ("設定ファイルを保存しました", "utf-8 shift_jis euc-jp"),
        ("서버에 연결할 수 없습니다", "utf-8 euc-kr"),
        ("Файл настроек не найден", "utf-8 windows-1251 koi8-r ibm866"),
    ];
    let pages = "windows-1252 cp437 cp850 macintosh windows-1251 ibm866 windows-1250 gbk big5 shift_jis euc-kr";
    let mut count = 0;
    for (text, labels) in texts {
        for written in labels.split(' ').map(|label| label.parse::<Encoding>().unwrap()) {
            let mut bytes = Vec::new();
            written.encode_held(text, &mut bytes);
            for read in pages.split(' ').map(|label| label.parse::<Encoding>().unwrap()) {
                let mut garbled = String::new();
                if read.decode_valid(&bytes, &mut garbled) == bytes.len() && garbled != text {
                    assert_eq!(apply(&*repair, &garbled), text, "{written} as {read}");
                    let (findings, _) = diagnose(&garbled, "");
                    assert_eq!(misread(text, findings[0].written, findings[0].read), garbled);
                    count += 1;
                }
            }
        }
    }
    assert!(count > 100, "{count}");
}

#[test]
fn parts_of_lines_and_layers() {
    let twice = misread(
        &misread("déjà vu “ok”", Encoding::UTF_8, Encoding::WINDOWS_1252),
        Encoding::UTF_8,
        Encoding::WINDOWS_1252,
    );
    let thrice = misread(&twice, Encoding::UTF_8, Encoding::WINDOWS_1252);
    check(
        "repair",
        "",
        &[
            ("打开 path=鏂囨。/娴嬭瘯鎶ュ憡 失败", "打开 path=文档/测试报告 失败"),
            ("用户娴嬭瘯鎶ュ憡已经提交 by RenÃ©e, ²ÆÎñÈí¼þ", "用户测试报告已经提交 by Renée, 财务软件"),
            ("café crÃ¨me", "café crème"),
            (&thrice, "déjà vu “ok”"),
            ("wait\u{85} what", "wait… what"),
        ],
    );
}

#[test]
fn lost_bytes_are_not_guessed() {
    let cases = [
        ("娴嬭瘯鎶ュ憡鍗?", "测试报告\u{fffd}"),
        ("â€œquoteâ€\u{fffd} ok?", "“quote\u{fffd} ok?"),
        ("dÃ©jÃ  vu", "déjà vu"),
    ];
    check("repair", "invalid = 'replace'", &cases);
    let mut cx = Context::default();
    let escaped = try_apply(&*stage("repair", ""), "娴嬭瘯鎶ュ憡鍗?", &mut cx).unwrap();
    assert_eq!(escaped.chars().filter_map(|ch| cx.raw_byte(ch)).collect::<Vec<_>>(), [0xE5, 0x8D]);
}

#[test]
fn good_text_stays() {
    let texts = [
        "涓涓细流，图片和谢谢",
        "Ça va – très bien… où ça?",
        "SÃO PAULO É «ÓTIMO»",
        "曹锟将军",
        "ひらがなとカタカナ",
        "ｶﾀｶﾅ ﾃｽﾄ",
        "Всё хорошо",
        "┌─┬─┐",
    ];
    check_unchanged("repair", "", &texts);
}

#[test]
fn a_long_line_is_repaired_across_windows() {
    let text = "测试报告已经提交".repeat(500);
    check(
        "repair",
        "",
        &[
            (&misread(&text, Encoding::UTF_8, Encoding::GBK), &text),
            (&misread(&text, Encoding::GBK, Encoding::WINDOWS_1252), &text),
        ],
    );
}

#[test]
fn a_part_of_a_long_line_is_repaired_wherever_a_window_ends() {
    let repair = stage("repair", "");
    let part = "财务软件已经升级";
    let garbled = misread(part, Encoding::GBK, Encoding::WINDOWS_1252);
    for before in 2800..3000 {
        let line = |part: &str, control: char| format!("{} {part} 完成{control}", "好".repeat(before));
        assert!(apply(&*repair, &line(&garbled, '\u{85}')) == line(part, '…'), "{before}");
    }
}

#[test]
fn destroyed_text_is_counted_marked_or_rejected() {
    let text = "a 锟斤拷锟斤拷一锟轿诧拷锟斤拷锟侥憋拷 b";
    let mut cx = Context::default();
    assert_eq!(try_apply(&*stage("repair", ""), text, &mut cx).unwrap(), text);
    assert_eq!(cx.counted(Event::Destroyed), 10);
    check("repair", "destroyed = 'mark'", &[(text, "a ����一������ b"), ("锟斤拷锟?", "���")]);
    std::assert_matches!(try_apply(&*stage("repair", "destroyed = 'reject'"), text, &mut cx), Err(Reject::Record(_)));
    assert_eq!(diagnose(text, "").1[0].survivors, [[0xD2, 0xBB], [0xCE, 0xB2], [0xC4, 0xB1]]);
}

#[test]
fn names_and_other_languages_are_left() {
    let texts = [
        "鄒守明",
        "竇懷恪",
        "魏頔",
        "濮玙",
        "«»«»«»",
        "EXPRESSÃO1 -a EXPRESSÃO2 e EXPRESSÃO1",
        "Það þýðir að",
        "5×£35",
    ];
    check_unchanged("repair", "", &texts);
}

#[test]
fn text_is_not_forced_into_the_wrong_language() {
    let cases = [
        ("TITLE=Çèìíÿÿ äîðîãà äîìîé", "TITLE=Зимняя дорога домой"),
        ("SipariÅŸ baÅŸarÄ±yla oluÅŸturuldu ğŸ‘Œ", "Sipariş başarıyla oluşturuldu 👌"),
        ("launch day í\u{a0}½íº€", "launch day 🚀"),
        ("ワ婓假蚾眳ゴ壽敕垀衄最唗", "请在安装之前关闭所有程序"),
    ];
    check("repair", "", &cases);
}

#[test]
fn a_byte_that_was_dropped_without_a_mark_costs_one_character() {
    // Read as GBK, the 80 of 一 is an error, and so is the odd byte at the end.
    check("repair", "invalid = 'replace'", &[("鏄剧ず涓澶寸墰鍜屾秷鎭锛", "显示\u{fffd}头牛和消\u{fffd}\u{fffd}")]);
}

#[test]
fn the_options_narrow_the_search() {
    let russian = "Çèìíÿÿ äîðîãà äîìîé";
    check_unchanged("repair", "candidates = ['utf-8', 'gbk']", &[russian]);
    check_unchanged("repair", "read_as = ['gbk']", &[russian, "cafÃ© crÃ¨me"]);
    let as_latin4 = misread("Привет, как дела", Encoding::UTF_8, "iso-8859-4".parse().unwrap());
    check("repair", "read_as = ['iso-8859-4']", &[(&as_latin4, "Привет, как дела")]);
    assert!(try_stage("repair", "read_as = ['utf-8']", "utf-8").err().unwrap().contains("cannot be restored"));
}

#[test]
fn box_art_and_lone_signs_are_left_alone() {
    let lines = [
        "◢█◣ █◥ 殺 ◤█",
        "'╞', '╟', '╚', '╔', '╩', '╦', '╠', '═', '╬', '╧',",
        "'А', 'Б', 'В', 'Г', 'Д', 'Е', 'Ж', 'З', 'И', 'Й',",
        "＞●●∠ \\\x1b[33m★\x1b[m/ \\\x1b[1;31m★\x1b[m/",
        "÷ 0001 × 0308 ÷ 0020 ÷",
        "'á', 'í', 'ó', 'ª', 'º', '¿', '®', '«', '»',",
    ];
    check_unchanged("repair", "", &lines);
}

#[test]
fn one_sign_under_several_layers_is_restored() {
    check("repair", "", &[("it doesnÃ¢â‚¬â„¢t", "it doesn’t"), ("it doesnÃƒÂ¢Ã¢â€šÂ¬Ã¢â€žÂ¢t", "it doesn’t")]);
}

#[test]
fn the_parts_of_a_long_text_are_evidence_for_each_other() {
    let repair = stage("repair", "");
    let garbled = "鏂囨。宸茬粡涓婁紶 鐢ㄦ埛鐧诲綍鎴愬姛 ".repeat(400);
    let repaired = apply(&*repair, &format!("{garbled}{} Jos茅", "ok ".repeat(3000)));
    assert!(repaired.starts_with("文档已经上传 用户登录成功") && repaired.ends_with(" José"));
    let clean = "文档已经上传，用户登录成功。".repeat(400) + " Jos茅";
    assert!(apply(&*repair, &clean) == clean);
}
