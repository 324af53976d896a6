use howdah_namespace::{
    Access, AclEdit, AclEntry, AclKind, AclScope, CreateMode, Xattr, XattrName, XattrNamespace,
};

use super::*;

fn edit_acl(path: &str, edit: AclEdit) -> Operation {
    Operation::EditAcl { path: path.into(), edit }
}

fn for_ann(scope: AclScope) -> Vec<AclEntry> {
    vec![AclEntry { scope, kind: AclKind::User, name: Some("ann".into()), access: Access::ALL }]
}

#[test]
fn a_denial_names_the_user_the_right_and_the_inode() {
    let mut fs = Session::new();
    fs.log_in("ann", &[]);
    assert_eq!(
        fs.refused(mkdirs("/a/b", 0o755), ErrorKind::AccessControl),
        "Permission denied: user=ann, access=WRITE, inode=\"/\":hdfs:supergroup:drwxr-xr-x"
    );
}

#[test]
fn the_sticky_bit_guards_against_every_way_of_removing_anothers_file() {
    let mut fs = Session::new();
    fs.ok(mkdirs("/tmp", 0o1777));
    fs.put("/tmp/theirs", &[1]);
    fs.log_in("ann", &[]);
    fs.put("/tmp/mine", &[1]);
    let concat =
        Operation::Concat { target: "/tmp/mine".into(), sources: vec!["/tmp/theirs".into()] };
    for operation in [
        delete("/tmp/theirs"),
        rename("/tmp/theirs", "/tmp/x"),
        rename2("/tmp/mine", "/tmp/theirs", true),
        concat,
    ] {
        assert!(
            fs.refused(operation, ErrorKind::AccessControl)
                .starts_with("Permission denied by sticky bit")
        );
    }
    assert_eq!(fs.ok(delete("/tmp/mine")), Outcome::Flag(true));
}

#[test]
fn a_named_entry_grants_no_more_than_the_mask() {
    let mut fs = Session::new();
    fs.ok(mkdirs("/d", 0o700));
    fs.ok(edit_acl("/d", AclEdit::Modify(for_ann(AclScope::Access))));
    assert_eq!(fs.status("/d").unwrap().mode, Mode::new(0o770));
    fs.ok(Operation::SetPermission { path: "/d".into(), mode: Mode::new(0o757) });
    let ann = Caller { user: "ann".into(), groups: Vec::new(), superuser: false };
    assert!(fs.namespace.check_access(&ann, "/d", Access::READ_EXECUTE).is_ok());
    assert!(fs.namespace.check_access(&ann, "/d", Access::WRITE).is_err());
    fs.ok(edit_acl("/d", AclEdit::RemoveAll));
    assert_eq!(fs.status("/d").unwrap().mode, Mode::new(0o707));
}

#[test]
fn a_default_acl_is_inherited_in_place_of_the_umask() {
    let mut fs = Session::new();
    fs.ok(mkdirs("/d", 0o750));
    fs.ok(edit_acl("/d", AclEdit::Modify(for_ann(AclScope::Default))));
    let mode = CreateMode { masked: Mode::new(0o644), unmasked: Some(Mode::new(0o666)) };
    fs.ok(Operation::Create(Create { mode, ..creation("/d/f") }));
    let status = fs.namespace.acl_status(&fs.caller, "/d/f").unwrap();
    assert_eq!(status.mode, Mode::new(0o660));
    assert_eq!(
        status.entries.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["user:ann:rwx", "group::r-x"]
    );
    fs.refused(edit_acl("/d/f", AclEdit::Modify(for_ann(AclScope::Default))), ErrorKind::Acl);
}

#[test]
fn a_default_mask_alone_makes_no_default_acl() {
    let mut fs = Session::new();
    let mask =
        AclEntry { scope: AclScope::Default, kind: AclKind::Mask, name: None, access: Access::ALL };
    fs.ok(edit_acl("/", AclEdit::Modify(vec![mask])));
    assert!(!fs.status("/").unwrap().has_acl);
}

#[test]
fn extended_attributes_are_bounded_and_trusted_ones_hidden() {
    let mut fs = Session::new();
    fs.ok(mkdirs("/d", 0o777));
    let set = |namespace, size| {
        let xattr = Xattr { name: XattrName { namespace, name: "k".into() }, value: vec![0; size] };
        Operation::SetXattr { path: "/d".into(), xattr, create: true, replace: false }
    };
    fs.ok(set(XattrNamespace::Trusted, 1));
    fs.log_in("ann", &[]);
    fs.refused(set(XattrNamespace::Trusted, 1), ErrorKind::AccessControl);
    fs.refused(set(XattrNamespace::User, 16_384), ErrorKind::IllegalArgument);
    fs.ok(set(XattrNamespace::User, 16_383));
    fs.refused(set(XattrNamespace::User, 1), ErrorKind::Io);
    let visible = fs.namespace.xattrs(&fs.caller, "/d", &[]).unwrap();
    assert_eq!(visible.iter().map(|xattr| xattr.name.to_string()).collect::<Vec<_>>(), ["user.k"]);
}
