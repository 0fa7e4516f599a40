//! Random edits to one file, merged by Tine and by `git merge-file`.

use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Project;
use crate::merge::merge;

/// Where, how many lines go, and the lines that come. A line is a number.
type Edit = (usize, usize, Vec<u8>);

/// With few kinds of line, many diffs are equally short and a merge is easily misled.
fn files() -> impl Strategy<Value = [Vec<u8>; 3]> {
    prop::sample::select(&[3_u8, 5, 10, 200][..]).prop_flat_map(|kinds| {
        let edit = (0..30_usize, 0..3_usize, prop::collection::vec(0..kinds + 2, 0..3));
        let edits = prop::collection::vec(edit, 1..4);
        (prop::collection::vec(0..kinds, 0..30), edits.clone(), edits)
            .prop_map(|(base, mine, theirs)| [edited(&base, mine), base.clone(), edited(&base, theirs)])
    })
}

fn edited(base: &[u8], edits: Vec<Edit>) -> Vec<u8> {
    let mut lines = base.to_vec();
    for (place, removed, added) in edits {
        let start = place % (lines.len() + 1);
        lines.splice(start..lines.len().min(start + removed), added);
    }
    lines
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..ProptestConfig::with_cases(1500) })]

    #[test]
    fn a_clean_merge_is_gits_or_adds_and_loses_only_what_a_side_did(files in files(), crlf: bool, unended: [bool; 3]) {
        let project = Project::with_files([]);
        let names = ["mine", "base", "theirs"];
        let line_end = if crlf { "\r\n" } else { "\n" };
        for ((name, lines), unended) in names.iter().zip(&files).zip(unended) {
            let text: String = lines.iter().map(|line| format!("line {line}{line_end}")).collect();
            project.write(name, if unended && crlf { text.trim_end() } else { &text });
        }
        let [mine, base, theirs] = names.map(|name| project.read(name));
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(["merge-file", "-p"]).args(names).current_dir(&project.root);
        let git = git.output().unwrap();

        let (merged, has_conflict) = merge(base.as_bytes(), mine.as_bytes(), theirs.as_bytes(), "theirs");

        let merged = String::from_utf8(merged).unwrap();
        if has_conflict {
            prop_assert!(mine.lines().all(|line| base.contains(line) || merged.contains(line)));
        } else if git.status.success() {
            prop_assert_eq!(merged, String::from_utf8(git.stdout).unwrap());
        } else {
            for line in [&mine, &base, &theirs, &merged].into_iter().flat_map(|text| text.lines()) {
                let count = |text: &str| text.lines().filter(|other| *other == line).count();
                let asked = [count(&base), count(&mine), count(&theirs)];
                let allowed = asked.into_iter().min().unwrap()..=asked.into_iter().max().unwrap();
                prop_assert!(allowed.contains(&count(&merged)), "{line} in {merged:?}");
            }
        }
    }
}
