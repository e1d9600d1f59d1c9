//! Kernels give what encoding_rs does, for every code.

use super::{FAST, random};
use hanpipe_vector::on_each_vector;

const CODECS: [&encoding_rs::Encoding; 8] = {
    use encoding_rs::*;
    [GB18030, GBK, BIG5, SHIFT_JIS, EUC_JP, EUC_KR, WINDOWS_1251, WINDOWS_1252]
};

/// Lines of seven codes. It is all there twice, since a code takes a slower way when it is first seen.
fn lines(codes: &[Vec<u8>]) -> Vec<u8> {
    codes.chunks(7).flat_map(|line| [line.concat(), b"\n".into()].concat()).collect::<Vec<_>>().repeat(2)
}

#[test]
fn every_code_decodes_as_in_encoding_rs() {
    for codec in CODECS {
        let pairs = (0x8020..=0xFFFF_u16).map(|pair| pair.to_be_bytes().to_vec());
        let triple_count = if codec == encoding_rs::EUC_JP { usize::MAX } else { 0 };
        let triples = pairs.clone().map(|pair| [&[0x8F], &pair[..]].concat()).take(triple_count);
        let fours = (0..126 * 1260).step_by(7).map(|n: u32| {
            [0x81 + n / 12600 * 2, 0x30 + n / 1260 % 10, 0x81 + n / 10 % 126, 0x30 + n % 10]
                .map(|byte| byte as u8)
                .to_vec()
        });
        let decode =
            |bytes: &[u8]| Some(codec.decode_without_bom_handling_and_without_replacement(bytes)?.into_owned());
        let codes: Vec<_> = pairs.chain(triples).chain(fours).filter(|code| decode(code).is_some()).collect();
        let toml = random::toml("", &format!("from = '{}',", codec.name()), &[], "");
        let input = lines(&codes);
        let expected = decode(&input).unwrap().into_bytes();
        on_each_vector(|| assert!(FAST.run(&toml, &input).0 == expected, "{}", codec.name()));
    }
}

#[test]
fn every_character_encodes_as_in_encoding_rs() {
    for codec in CODECS {
        let reads_back = |text: &String| codec.decode_without_bom_handling(&codec.encode(text).0).0 == *text;
        // Labels are narrower than encoding_rs, which also writes 仝 with a code that only HKSCS has.
        let label: crate::Encoding = codec.name().parse().unwrap();
        let held = (' '..'\u{30000}').filter(|&ch| label.holds(ch) && ch != '仝');
        let chars: Vec<_> = held.map(String::from).filter(reads_back).map(String::into_bytes).collect();
        let toml = random::toml("", "from = 'utf-8',", &[], &format!("to = '{}',", codec.name()));
        let input = lines(&chars);
        let expected = codec.encode(str::from_utf8(&input).unwrap()).0;
        on_each_vector(|| assert!(FAST.run(&toml, &input).0 == *expected, "{}", codec.name()));
    }
}
