use super::*;
use crate::testing::{apply, check, check_unchanged, stage, try_apply};

fn misread(text: &str, written: Encoding, read: Encoding) -> String {
    let (mut bytes, mut garbled) = (Vec::new(), String::new());
    assert_eq!(written.encode_held(text, &mut bytes), text.len());
    assert_eq!(read.decode_valid(&bytes, &mut garbled), bytes.len(), "{text} as {read}");
    garbled
}

#[test]
fn each_mistake_is_undone() {
    let repair = stage("repair", "");
    for mistake in &mistakes::MISTAKES {
        let text = match (mistake.written, mistake.read) {
            (Encoding::BIG5, _) => "會議記錄已經上傳",
            (Encoding::SHIFT_JIS, _) => "設定ファイルを保存しました",
            (Encoding::EUC_KR, _) => "서버 점검이 끝났습니다",
            (_, Encoding::BIG5) => "詳細設置",
            (_, Encoding::SHIFT_JIS) => "設定ですよ",
            (_, Encoding::WINDOWS_1257) => "Rīgā līst ļoti ilgi",
            _ => "测试报告 ok",
        };
        assert_eq!(apply(&*repair, &misread(text, mistake.written, mistake.read)), text, "{mistake:?}");
    }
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
    let (repair, part) = (stage("repair", ""), "财务软件已经升级");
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
    assert!(matches!(try_apply(&*stage("repair", "destroyed = 'reject'"), text, &mut cx), Err(Reject::Record(_))));
    assert_eq!(diagnose(text).1[0].survivors, [[0xD2, 0xBB], [0xCE, 0xB2], [0xC4, 0xB1]]);
}

#[test]
fn a_character_with_no_signs_of_its_own_is_not_a_gap() {
    let suspects_legacy_text =
        |text| super::suspects::Signs::of(text).mistakes().any(|mistake| mistake.written.name() == "gbk");
    assert!(suspects_legacy_text("é的é") && !suspects_legacy_text("éaé"));
}
