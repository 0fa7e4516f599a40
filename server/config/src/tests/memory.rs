use serde_json::json;

use super::*;
use crate::memory::{auto_dir, candidates, nested, root};

#[test]
fn memory_runs_from_the_general_to_the_particular() {
    let mut world = World::new();
    let claude_name = world.path("project").display().to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let in_order = [
        "home/managed/CLAUDE.md",
        "home/.claude/CLAUDE.md",
        "home/.claude/rules/a.md",
        "AGENTS.md",
        "project/CLAUDE.md",
        "project/.claude/CLAUDE.md",
        "project/.claude/rules/deep/b.md",
        "project/CLAUDE.local.md",
        &format!("home/.claude/projects/{claude_name}/memory/MEMORY.md"),
    ];
    for file in in_order.into_iter().chain(["project/AGENTS.md", "project/sub/CLAUDE.md"]) {
        world.write(file, file);
    }
    assert_eq!(memory_texts(&world.load()), in_order);

    world.json(CLAUDE_USER, json!({"claudeMdExcludes": ["**/*.md"]}));
    assert_eq!(memory_texts(&world.load()), in_order[..1]);
    world.launch.bare = true;
    assert!(memory_texts(&world.load()).is_empty());
}

#[test]
fn imports_load_once_and_not_from_code_or_comments() {
    let world = World::new();
    let text = "See @docs/a.md, **@my\\ notes.md** and 见 @文档.md。\n\n`@no.md` me@no.md @types/node @gone.md\n\n```\n@no.md <!-- kept -->\n```\n\n<!-- @no.md\nhidden -->\nEnd";
    world.write("project/AGENTS.md", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    world.link("project/CLAUDE.md", "project/AGENTS.md");
    world.write("project/docs/a.md", "@../AGENTS.md @b.md#part");
    for (file, text) in [("docs/b.md", "b"), ("my notes.md", "notes"), ("文档.md", "文档"), ("no.md", "no")] {
        world.write(&format!("project/{file}"), text);
    }
    let config = world.load();
    let shown = text.replace("<!-- @no.md\nhidden -->\n", "");
    assert_eq!(memory_texts(&config), [shown.as_str(), "@../AGENTS.md @b.md#part", "b", "notes", "文档"]);
    assert!(matches!(&root(&config).warnings[..], [warning] if warning.contains("gone.md")));
}

#[test]
fn broken_files_are_named_and_skipped() {
    let world = World::new();
    world.write("project/CLAUDE.md", "@1.md");
    (1..=5).for_each(|n| world.write(&format!("project/{n}.md"), format!("@{}.md", n + 1)));
    world.write("project/.claude/rules/huge.md", vec![b'a'; 5 << 20]);
    world.write("project/.claude/rules/latin.md", b"caf\xe9");
    world.link("project/.claude/rules/loop", "project/.claude/rules");
    let loaded = root(&world.load());
    assert_eq!(loaded.items.len(), 5);
    let causes =
        ["5.md: imports are followed only 4 deep", "huge.md: it is larger", "latin.md: it is not saved as UTF-8"];
    assert_eq!(loaded.warnings.len(), causes.len());
    assert!(
        loaded.warnings.iter().zip(causes).all(|(warning, cause)| warning.contains(cause)),
        "{:?}",
        loaded.warnings
    );
}

#[test]
fn nested_files_and_path_rules_wait_for_a_touch() {
    let world = World::new();
    world.write("project/CLAUDE.md", "top");
    world.write("project/src/AGENTS.md", "src @../CLAUDE.md");
    world.write("project/.claude/rules/ts.md", "---\r\npaths:\r\n  - \"src/**/*.{ts,tsx}\"\r\n  - \"[\"\r\n---\r\nts");
    world.write("project/.claude/rules/md.md", "---\npaths: *.md, docs/\n---\nmd");
    let config = world.load();
    let texts = |path: &str| nested(&config, path.as_ref()).items.into_iter().map(|file| file.text).collect::<Vec<_>>();
    assert_eq!(memory_texts(&config), ["top"]);
    assert_eq!(texts("src/new/a.tsx"), ["src @../CLAUDE.md", "ts"]);
    assert_eq!([texts("README.md"), texts("docs/x.txt")], [["md"]; 2]);
    assert!(texts("lib/README.md").is_empty() && texts("../home/a.md").is_empty());
}

#[test]
fn auto_memory_loads_its_head() {
    let world = World::new();
    let config = world.load();
    let index = auto_dir(&config).join("MEMORY.md");
    tine_platform::private::write(&index, "note\n".repeat(300).as_bytes()).unwrap();
    assert_eq!(memory_texts(&config)[0].matches("note\n").count(), 200);
    let menu: Vec<_> = candidates(&config).iter().map(|file| (file.label, file.exists)).collect();
    assert_eq!(
        menu,
        [("Auto memory", true), ("Project memory", false), ("Your project memory", false), ("User memory", false)]
    );
}
