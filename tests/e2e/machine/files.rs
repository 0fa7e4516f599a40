//! Large images, and text and names that only look like what the model wrote.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{DynamicImage, GrayImage, ImageFormat, Rgba, RgbaImage};
use tine_tests::*;

use super::{assert_says, result_of};

fn encode(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    picture.into().write_to(Cursor::new(&mut bytes), format).unwrap();
    bytes
}

/// A black PNG.
pub fn picture(width: u32, height: u32) -> Vec<u8> {
    encode(GrayImage::new(width, height), ImageFormat::Png)
}

/// The last image that the model got.
fn sent_image(project: &Project) -> Vec<u8> {
    let body = project.model.last_turn().json().to_string();
    let (_, rest) = body.rsplit_once(r#""data":""#).expect("the request has an image");
    BASE64_STANDARD.decode(rest.split('"').next().unwrap()).unwrap()
}

#[test]
fn a_large_image_is_scaled_when_read_or_attached_and_a_small_one_is_untouched() {
    let project = Project::with_files([("page.png", picture(90, 9000)), ("icon.png", picture(16, 16))]);
    let size = || image::load_from_memory(&sent_image(&project)).unwrap().to_luma8().dimensions();

    assert_eq!(result_of(&project, read("page.png")).trim(), "[image/png, 90x9000, shown at 20x2000]");
    assert_eq!(size(), (20, 2000));
    project.turn(&["look at @page.png"], []);
    assert_eq!(size(), (20, 2000));
    result_of(&project, read("icon.png"));
    assert_eq!(sent_image(&project), picture(16, 16));
}

#[test]
fn a_heavy_image_is_made_light_and_what_was_clear_is_white() {
    let mut seed = 1_u32;
    let noise = RgbaImage::from_fn(900, 900, |x, _| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let [red, green, blue, _] = seed.to_be_bytes();
        if x < 50 { Rgba([0, 0, 0, 0]) } else { Rgba([red, green, blue, 255]) }
    });
    let project = Project::with_files([("noise.png", encode(noise, ImageFormat::Png))]);
    assert!(project.read_bytes("noise.png").len() > 2_000_000);

    result_of(&project, read("noise.png"));

    let sent = sent_image(&project);
    assert!(sent.len() <= 500_000, "{}", sent.len());
    assert!(image::load_from_memory(&sent).unwrap().to_luma8().get_pixel(5, 5).0[0] > 250);
}

#[test]
fn an_image_that_is_damaged_or_claims_a_vast_size_is_refused() {
    let mut vast = encode(RgbaImage::new(1, 1), ImageFormat::Gif);
    vast[6..10].fill(0xff);
    let project = Project::with_files([("vast.gif", vast), ("cut.png", picture(500, 500)[..60].to_vec())]);

    assert_says(&result_of(&project, read("vast.gif")), "too many pixels");
    assert_says(&result_of(&project, read("cut.png")), "damaged");
}

#[test]
fn an_edit_in_plain_letters_matches_and_keeps_the_files_own() {
    let project = Project::new().allow_all();
    for (text, old, new, expected) in [
        ("He said “it’s late”.\r\n", "said \"it's late\"", "said \"it's early\"", "He said “it’s early”.\r\n"),
        ("10\u{a0}kg – heavy…", "10 kg - heavy...", "12 kg - heavy...", "12\u{a0}kg – heavy…"),
        ("cafe\u{301} open", "caf\u{e9} open", "caf\u{e9} shut", "cafe\u{301} shut"),
        ("“wait…”", "\"wait...\"", "\"wait.\"", "“wait.”"),
        ("say \"a\"", "say “a”", "say “b”", "say \"b\""),
        ("“a” \"a\"", "\"a\"", "\"b\"", "“a” \"b\""),
    ] {
        project.write("a.md", text);
        assert_says(&result_of(&project, edit("a.md", old, new)), "Edited");
        assert_eq!(project.read("a.md"), expected);
    }
    project.write("a.md", "“a”\n„a”\n  it’s here\nnext\n");
    assert_says(&result_of(&project, edit("a.md", "\"a\"", "b")), "occurs 2 times");
    assert_says(&result_of(&project, edit("a.md", "it's here\nother", "b")), "3:   it’s here");
}

#[test]
fn a_name_that_only_looks_right_leads_to_the_real_one() {
    let real = "Bob’s/Shot at 9.41\u{202f}AM.txt";
    let project = Project::with_files([(real, "text"), ("README.md", "text")]).allow_all();
    let written = "Bob's/Shot at 9.41 AM.txt";

    for step in [read(written), edit(written, "a", "b"), call("Grep", json!({ "pattern": "t", "path": written }))] {
        let result = result_of(&project, step);
        assert_says(&result, real);
        assert_says(&result, r#""Bob\u2019s/Shot at 9.41\u202fAM.txt""#);
    }
    assert_eq!(result_of(&project, call("Glob", json!({ "pattern": "* AM.txt" }))), real);
    assert_says(&result_of(&project, read("readme.md")), if project.has("readme.md") { "text" } else { "README.md" });
}

#[test]
fn brackets_and_braces_may_be_part_of_a_name() {
    let files = ["app/[id]/p.js", "app/[user-id]/p.js", "app/[[...slug]]/p.js", "{{name}}/p.js"];
    let project = Project::with_files(files.map(|file| (file, "needle")));
    for file in files {
        assert_eq!(result_of(&project, call("Glob", json!({ "pattern": file }))), file);
        let glob = file.replace("p.js", "*.js");
        let found = result_of(&project, call("Grep", json!({ "pattern": "needle", "glob": glob })));
        assert_eq!(found, format!("{file}:1:needle"));
    }
}

#[test]
fn an_edit_that_matched_only_by_look_says_so() {
    let project = Project::with_files([("a.py", "print(“a”)\n")]).allow_all();
    let result = result_of(&project, edit("a.py", r#"print("a")"#, r#"print("a", "b")"#));
    assert_says(&result, "matched only by look");
    assert_says(&result, project.read("a.py").trim_end());
    assert_eq!(result_of(&project, edit("a.py", "print", "say")), "Edited a.py at line 1.");
}

#[test]
fn grep_names_the_ignored_files_that_its_glob_matches() {
    let files = [(".gitignore", "old.log"), ("old.log", "needle"), ("new.log", "needle")];
    let project = Project::with_files(files).with_git();
    let result = result_of(&project, call("Grep", json!({ "pattern": "needle", "glob": "*.log" })));
    assert_says(&result, "new.log:1:needle\n[Left out, as git ignores them: old.log.");
    assert_eq!(result_of(&project, call("Grep", json!({ "pattern": "needle" }))), "new.log:1:needle");
}
