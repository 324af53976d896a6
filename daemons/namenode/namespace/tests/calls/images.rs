use howdah_namespace::ImageError;

use super::*;

fn image(files: usize) -> Vec<u8> {
    let mut fs = Session::new();
    (0..files).for_each(|n| fs.put(&format!("/d/{n:020}"), &[1]));
    let mut bytes = Vec::new();
    fs.namespace.save(&mut bytes).unwrap();
    bytes
}

#[test]
fn an_image_of_many_chunks_loads_and_leaves_what_follows_it() {
    let bytes = [image(2500), b"rest".to_vec()].concat();
    let mut reader = &bytes[..];
    let fs = Session { namespace: Namespace::load(&mut reader).unwrap(), ..Session::new() };
    assert_eq!(
        (reader, fs.names("/d").len(), fs.namespace.block_count()),
        (&b"rest"[..], 2500, 2500)
    );
    assert_eq!(fs.status(&format!("/d/{:020}", 2499)).unwrap().length, 1);
}

#[test]
fn any_damaged_byte_or_missing_end_is_noticed() {
    let bytes = image(2);
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x40;
        assert!(Namespace::load(&damaged[..]).is_err(), "byte {at}");
        assert!(
            matches!(Namespace::load(&bytes[..at]), Err(ImageError::Damaged(_))),
            "length {at}"
        );
    }
}

#[test]
fn a_later_version_is_refused_as_such() {
    let mut bytes = image(0);
    bytes[3] = 2;
    assert!(matches!(Namespace::load(&bytes[..]), Err(ImageError::Version(2))));
}

#[test]
fn commands_keep_the_encoding_that_logs_hold() {
    let encode = |operation| {
        postcard::to_stdvec(&Command { time: 7, caller: Caller::superuser("u"), operation })
            .unwrap()
    };
    assert_eq!(encode(delete("/f")), b"\x07\x01u\x00\x01\x11\x02/f\x01");
    assert_eq!(encode(Operation::SkipStamps { to: 9 }), b"\x07\x01u\x00\x01\x1f\x09");
}
