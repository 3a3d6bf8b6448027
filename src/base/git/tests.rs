use super::*;

fn scratch(files: &[(&str, &str)]) -> (tempfile::TempDir, Repository) {
    let folder = tempfile::tempdir().unwrap();
    let outside = Repository::at(folder.path(), false);
    outside.run(["init"]).unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    outside.run(["add", "--all"]).unwrap();
    let repository = Repository::discover(folder.path()).unwrap();
    (folder, repository)
}

fn commit(repository: &Repository) -> ObjectId {
    let identity = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"];
    let words = [&identity[..], &["commit", "--no-gpg-sign", "--no-verify", "-m", "t"]];
    repository.run_on(&words.concat(), &[]).unwrap();
    repository.commit("HEAD").unwrap()
}

fn new_paths(changes: &[Change]) -> Vec<&str> {
    changes.iter().flat_map(|c| &c.new).map(|entry| entry.path.to_str().unwrap()).collect()
}

#[test]
fn the_index_and_the_work_tree_are_told_apart() {
    let (folder, repository) = scratch(&[("a.ll", "committed")]);
    let head = commit(&repository);
    std::fs::write(folder.path().join("a.ll"), "staged").unwrap();
    repository.run(["add", "a.ll"]).unwrap();
    std::fs::write(folder.path().join("a.ll"), "only saved").unwrap();
    std::fs::write(folder.path().join("new.ll"), "").unwrap();

    let staged = repository.changes(&head, &State::Index, &[]).unwrap();
    let mut blobs = repository.blobs().unwrap();
    let mut read = |side: &Option<Entry>| blobs.read(&side.clone().unwrap().blob.unwrap());
    assert_eq!(read(&staged[0].old).unwrap(), b"committed");
    assert_eq!(read(&staged[0].new).unwrap(), b"staged");

    let saved = repository.changes(&head, &State::WorkTree, &[]).unwrap();
    assert_eq!(new_paths(&saved), ["a.ll", "new.ll"]);
    assert_eq!(saved[0].new.as_ref().unwrap().blob, None);
}

#[test]
fn a_rename_has_both_paths() {
    let (_folder, repository) = scratch(&[("old.ll", "text\n")]);
    let before = commit(&repository);
    repository.run(["mv", "old.ll", "new é.ll"]).unwrap();
    let changes = repository.changes(&before, &State::Commit(commit(&repository)), &[]).unwrap();
    assert_eq!(new_paths(&changes), ["new é.ll"]);
    assert_eq!(changes[0].old.as_ref().unwrap().path, Path::new("old.ll"));
}

#[cfg(unix)]
#[test]
fn paths_and_revisions_are_never_options_or_patterns() {
    let (_folder, repository) = scratch(&[("--cached", ""), ("*.ll", ""), ("a\nb.ll", "")]);
    let empty = repository.head().unwrap();
    for name in ["--cached", "*.ll", "a\nb.ll"] {
        let changes = repository.changes(&empty, &State::Index, &[name.into()]).unwrap();
        assert_eq!(new_paths(&changes), [name]);
    }
    commit(&repository);
    for revision in ["--all", "^HEAD", "HEAD:*.ll", "nonesuch"] {
        assert!(matches!(repository.commit(revision), Err(Error::UnknownRevision(_))));
    }
}
