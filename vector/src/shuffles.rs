//! Tables of byte shuffles, by which a processor without AVX-512 spreads values out and closes them up.

/// An index that gives zero.
const NONE: u8 = 0x80;

/// For each set of slots of `width` bytes, the shuffle that moves those slots to the front, with zeros after them.
const fn to_front<const LEN: usize>(width: usize) -> [[u8; LEN]; 256] {
    let mut shuffles = [[NONE; LEN]; 256];
    let mut step = 0;
    while step < 256 * LEN {
        let set = step / LEN;
        let byte = step % LEN;
        if set >> (byte / width) & 1 != 0 {
            shuffles[set][rank(set, byte / width) * width + byte % width] = byte as u8;
        }
        step += 1;
    }
    shuffles
}

/// For each set of slots of `width` bytes, the shuffle that fills them: with the first values of that width, or if they
/// are not `packed`, each with the byte of its own number.
const fn to_slots(width: usize, packed: bool) -> [[u8; 16]; 256] {
    let mut shuffles = [[NONE; 16]; 256];
    let mut step = 0;
    while step < 256 * 16 {
        let set = step / 16;
        let slot = step % 16 / width;
        let byte = step % width;
        if set >> slot & 1 != 0 && (packed || byte == 0) {
            shuffles[set][step % 16] = if packed { rank(set, slot) * width + byte } else { slot } as u8;
        }
        step += 1;
    }
    shuffles
}

const fn rank(set: usize, slot: usize) -> usize {
    (set & ((1 << slot) - 1)).count_ones() as usize
}

pub static BYTES_TO_FRONT: [[u8; 8]; 256] = to_front(1);
pub static PAIRS_TO_FRONT: [[u8; 16]; 256] = to_front(2);
/// Each for slots of two bytes, and of four.
pub static BYTES_TO_SLOTS: [[[u8; 16]; 256]; 2] = [to_slots(2, false), to_slots(4, false)];
pub static VALUES_TO_SLOTS: [[[u8; 16]; 256]; 2] = [to_slots(2, true), to_slots(4, true)];
