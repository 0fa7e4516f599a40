use super::*;

/// A hundred lines, with a number for each `#`.
fn many(line: &str) -> String {
    (0..100).map(|number| line.replace('#', &number.to_string()) + "\n").collect()
}

#[test]
fn a_command_is_judged_by_all_of_its_parts() {
    let expect = |purpose, commands: &[&str]| {
        for command in commands {
            assert_eq!(Purpose::of(command), purpose, "{command}");
        }
    };
    expect(Purpose::Build, &["cd a && CI=1 python -m pytest -v 2>&1 | tee out", "sh check.sh", "make -j4", "npm ci"]);
    expect(Purpose::Build, &["npm run test:unit"]);
    expect(Purpose::Unknown, &["make && ./build/report", "python tests/dump.py", "pytest -s", "make report"]);
    expect(Purpose::Show, &["/bin/cat out", "make; git -C a diff", "pytest|tail -99", "sh -c 'rg ok'", "pip list"]);
    expect(Purpose::Show, &["echo $(sed 1d a)", "python3.12 -c 'print(1)'", "cargo test -- --list", "make -n"]);
    expect(Purpose::Build, &["pytest -n 4"]);
}

#[test]
fn what_is_unusual_stays_among_any_repeated_lines() {
    for routine in [
        "tests/test_errors.py::test_a[#] PASSED     [ #%]",
        "test_# (tests.Case.test_#)\nraises an error if empty ... ok",
        "test store::case_# ... ok",
        "   Compiling quick-error# v1.#.0",
        "  ✓ fails on input # (3 ms)",
        "ok # - parses",
        "=== RUN   TestA#\n--- PASS: TestA# (0.00s)",
        "Requirement already satisfied: lib# in ./site (1.#)",
        "cc -O2 -c src/file#.c -o file#.o",
    ] {
        for unusual in [
            "tests/test_a.py::test_b FAILED     [ 50%]",
            "test store::case_x ... ignored",
            "not ok 7 - parses",
            "case 7 did not pass",
            "npm warn deprecated left-pad@1.0.0",
            "   Compiling b v1.0.0 gave a bad checksum",
            "test result: ok. 100 passed; 0 failed",
            "Speicherzugriffsfehler",
        ] {
            let log = format!("{0}{unusual}\n{0}done\n", many(routine));
            let folded = fold(&log, Purpose::Build).expect(routine);
            assert!(folded.contains(unusual) && folded.ends_with("done\n"), "{folded}");
            assert!(folded.lines().count() < EXPLANATION + 10, "{folded}");
        }
    }
}

#[test]
fn lines_that_differ_where_most_agree_stay() {
    for (usual, odd) in [("check item #: status 200", "check item #: status 500"), ("node n# is up", "node n# is down")]
    {
        for count in [1, 2 * MIN_REPEATS] {
            let odd_lines: String = many(odd).split_inclusive('\n').take(count).collect();
            let folded = fold(&format!("{0}{odd_lines}{0}", many(usual)), Purpose::Build).unwrap();
            assert!(folded.contains(&odd_lines) && folded.lines().count() == count + 6, "{folded}");
        }
    }
}

#[test]
fn a_failure_keeps_the_lines_around_it() {
    let log = format!("{0}test b ... FAILED\n{0}", many("test a# ... ok"));
    let folded = fold(&log, Purpose::Unknown).unwrap();
    assert!(folded.starts_with("test a0 ... ok\n[97 similar lines]\ntest a98 ... ok\ntest a99 ... ok\ntest b"));
    assert!(folded.contains("FAILED\ntest a0 ... ok\ntest a1 ... ok\n[97 similar lines]\n"));
}

#[test]
fn findings_data_and_short_output_are_not_folded() {
    for line in ["src/a.py:#:1: line is too long", "E     - the row # differs", "src/module#.py   120   #   80%"] {
        assert_eq!(fold(&many(line), Purpose::Build), None, "{line}");
    }
    assert_eq!(fold(&many("customer # owes # dollars"), Purpose::Unknown), None);
    assert_eq!(fold(&many("test number_# ... ok"), Purpose::Show), None);
    assert_eq!(fold(&"test a ... ok\n".repeat(40), Purpose::Build), None);
}

#[test]
fn a_failure_is_found_behind_many_warnings() {
    let log = format!("{0}before\nValueError: bad\nafter\n{0}", many("warning: thing # is old"));
    let excerpt = trouble(&log, 200);
    assert!(excerpt.contains("before\nValueError: bad\nafter\n") && excerpt.len() < 400, "{excerpt}");
}
