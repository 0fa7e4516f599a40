//! Headers as people type them, and as nobody would.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tine_protocol::Mode;

use super::*;
use crate::front_matter::split;

#[test]
fn a_restriction_holds_however_its_key_is_spelled_and_a_senseless_value_is_named() {
    let world = World::new();
    let header = "Name: a\ndescription: b\ndisallowed-tools: Bash\npermission_mode: Plan\nmaxTurns: few";
    world.write("home/.claude/agents/a.md", format!("---\n{header}\n---\nLook."));

    let loaded = crate::agents::load(&world.load());

    assert_eq!(loaded.items[0].disallowed_tools, ["Bash"]);
    assert_eq!(loaded.items[0].permission_mode, Some(Mode::Plan));
    assert!(loaded.warnings[0].starts_with("Skipped `maxTurns: few` in "), "{:?}", loaded.warnings);
}

/// Pieces of YAML, Markdown and placeholders in any order.
fn noise() -> impl Strategy<Value = String> {
    let marks = "[]{}()\"'`!|>#&*:,-$@\\ \t\n汉\u{a0}".chars().map(String::from);
    let words = ["---", "\n- ", "\n  ", "a: ", "&a ", "*a", "<<: ", "```", "$ARGUMENTS", "$0", "null", "<!--", "-->"];
    let piece = prop::sample::select(marks.chain(words.map(String::from)).collect::<Vec<_>>());
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_garbled_value_costs_no_other_key_and_not_the_body(value in noise(), body in noise()) {
        let value = value.replace('\n', "\n ");
        let text = format!("---\nname: first\ndescription: {value}\ntools: Read, Bash(git log *)\n---\n{body}");
        let (header, rest) = split(&text);
        prop_assert_eq!(header.text("name"), Some("first".to_owned()));
        prop_assert_eq!(header.words("tools"), ["Read", "Bash(git log *)"]);
        prop_assert_eq!(rest, body);
    }

    #[test]
    fn any_text_loads_as_a_rule_an_agent_and_a_command(header in noise(), body in noise(), typed in noise()) {
        let world = World::new();
        for kind in ["rules", "agents", "commands"] {
            world.write(&format!("home/.claude/{kind}/a.md"), format!("---\npaths:{header}\n---\n{body}"));
        }
        let config = world.load();
        crate::survey(&config);
        crate::memory::nested(&config, "src/a.rs".as_ref());
        crate::skills::load(&config).items[0].render(&typed, "session");
    }
}
