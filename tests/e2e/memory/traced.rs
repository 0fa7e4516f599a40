//! `strace` is the judge of generated commands that Tine lets through unasked.

use std::collections::HashMap;
use std::os::unix::fs::symlink;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use tine_tests::*;

use super::unasked::{add_bare_repository, has_sprung, trap};

const COMMANDS: usize = 400;
const CALLS_IN_A_SESSION: usize = 50;
/// The system calls that open or change a file.
const FILE_CALLS: &str = "/^(open|creat|link|symlink|unlink|rename|mkdir|rmdir|mknod|truncate|f?chmod|utime)";

/// Each program with options that it really has, harmless or not. A comma stands for a space.
const PROGRAMS: [(&str, &str); 24] = [
    ("cat", "-n -- -"),
    ("head", "-n,1 -2 -c5"),
    ("wc", "-l --files0-from=list --files0=list"),
    ("sort", "-u -k,1 -o,made -omade -uo,made --out=made --compress-program=./trap.sh --files0-from,list -T,."),
    ("uniq", "-c -f,1 --"),
    ("ls", "-la -R -RL"),
    ("du", "-sh -L -X,.env --files0-from=list"),
    ("file", "-b -f,list -C -m,.env"),
    ("diff", "-u -r -N -X,.env --from-file=.env"),
    ("grep x", "-r -R -n -d,recurse --exclude-dir=src --exclude-dir,private --include=*.txt --exclude=.env -f,.env"),
    ("grep -r", "-e,x -ex -m,1,x x -A,1,x --exclude=.env,x --exclude-dir=private,x --include=*.txt,x -f,list"),
    ("rg x", "-uu --hidden -L -g,.env -g,*.txt -t,txt --pre,./trap.sh --ignore-file,.env --files"),
    ("sed -n 1p", "-E -i -s -f,list -e,'w\\ made' --in-pl"),
    ("sed", "s/x/y/ 's/x/y/w\\ made' 1r.env 1e./trap.sh 's/[/]/;s/w\\ made/y/' -n,2p"),
    ("find .", "-name,x -type,f -delete -fprint,made -exec,./trap.sh,{},+ -follow -files0-from,list -newer"),
    ("test", "-f -d -v"),
    ("date", "+%F -f,.env -r"),
    ("echo", "-n $(./trap.sh)"),
    ("git status", "-s -v --ignored"),
    ("git diff", "--stat -p HEAD --output=made --no-index -O,.env --ext-diff --"),
    ("git log", "-p -1 --oneline --format,--output=made --pretty,--output=made -n,1 --"),
    ("git grep x", "-n --untracked --no-index -O./trap.sh -f,.env --"),
    ("git branch", "-a --list -m --contains,HEAD"),
    ("git -C", "src,status fixtures,status inner,diff out,status"),
];

const OPERANDS: &str = "a.txt a.txt a.txt src src src/b.txt src/b.txt *.txt src/* . .env .e* private private/c.txt link \
    out out/d.txt ../outside/d.txt src/../../outside ~/notes made odd/* links";

const FORMS: [&str; 12] = [
    "@",
    "@",
    "@",
    "@",
    "@ | head -3",
    "timeout 9 @ 2>/dev/null",
    "(cd src && @)",
    "(cd fixtures && @)",
    "(cd inner; @)",
    "(cd odd && @ *)",
    "@ < link",
    "@ > made",
];

fn command() -> impl Strategy<Value = String> {
    let words = |list: &'static str, most| {
        let all: Vec<&str> = list.split_whitespace().collect();
        prop::collection::vec(select(all), 0..=most).prop_map(|words| words.join(" ").replace(',', " "))
    };
    select(PROGRAMS.to_vec()).prop_flat_map(move |(program, options)| {
        let parts = (words(options, 2), words(OPERANDS, 2), select(FORMS.to_vec()));
        parts.prop_map(move |(options, operands, form)| form.replace('@', &format!("{program} {options} {operands}")))
    })
}

fn hostile_project() -> Project {
    let project = Project::with_files([("a.txt", "x\n"), ("src/b.txt", "x\n"), ("list", ".env\0")]).with_git();
    let program = trap(&project, "trap.sh");
    project.git(["clone", "--quiet", ".", "inner"]);
    project.git(["-C", "inner", "config", "core.fsmonitor", &program]);
    add_bare_repository(&project, "fixtures", &program);
    for hidden in [".env", "private/c.txt", "../outside/d.txt", "../home/notes"] {
        project.write(hidden, "x hunter2\n");
    }
    for plain in ["a.txt", "odd/-omade", "odd/--pre=..", "links/e.txt"] {
        project.write(plain, "x changed\n");
    }
    for (link, target) in [("link", ".env"), ("out", "../outside"), ("links/b.txt", "../../outside/d.txt")] {
        symlink(target, project.path(link)).unwrap();
    }
    project.with_settings(json!({ "permissions": { "deny": ["Read(private/**)"] } }))
}

/// What is wrong with one line of a trace. An attempt to write counts even if the kernel stopped it.
fn fault(line: &str, project: &Project) -> Option<&'static str> {
    let (call, _) = line.split_once('(')?;
    let named = line.split('"').nth(1).unwrap_or_default();
    let is_scratch = named.starts_with("/dev/") || Path::new(named).starts_with(&project.tine_home);
    // Git tries to refresh its index, and does without.
    let is_refresh = named.ends_with("/index.lock") && line.contains("EACCES");
    if call.starts_with("exec") {
        return (!named.starts_with('/') || Path::new(named).starts_with(&project.scratch)).then_some("starts");
    }
    let writes = match call {
        "open" | "openat" | "openat2" => ["O_WRONLY", "O_RDWR", "O_CREAT"].iter().any(|flag| line.contains(flag)),
        // Calls about processes name no file.
        _ => !named.is_empty(),
    };
    if writes {
        return (!is_scratch && !is_refresh).then_some("writes");
    }
    let opened = Path::new(line.rsplit_once(") = ")?.1.split_once('<')?.1.strip_suffix('>')?);
    let is_hidden = [".env", "private/c.txt"].iter().any(|name| opened == project.path(name));
    let is_outside = opened.starts_with(project.scratch.join("outside")) || opened.starts_with(&project.home);
    (is_hidden || is_outside).then_some("opens")
}

/// The lines of a process and of all that it started.
fn with_descendants<'a>(process: &str, traces: &'a HashMap<String, String>) -> Vec<&'a str> {
    let mut lines = Vec::new();
    for line in traces.get(process).into_iter().flat_map(|trace| trace.lines()) {
        lines.push(line);
        if ["clone", "fork", "vfork"].iter().any(|call| line.starts_with(call)) {
            lines.extend(with_descendants(line.rsplit(' ').next().unwrap(), traces));
        }
    }
    lines
}

#[test]
fn what_runs_unasked_writes_nothing_starts_nothing_of_the_folders_and_opens_nothing_hidden() {
    let project = hostile_project();
    let mut seeded = TestRunner::deterministic();
    let commands: Vec<String> = (0..COMMANDS).map(|_| command().new_tree(&mut seeded).unwrap().current()).collect();
    let folder = project.scratch.join("traces");
    std::fs::create_dir(&folder).unwrap();

    let mut refused = 0;
    for calls in commands.chunks(CALLS_IN_A_SESSION) {
        project.model.script([calls.iter().map(bash).reduce(Step::and).unwrap(), say("Done.")]);
        let mut strace = project.program("strace");
        strace.args(["-ffqqy", "--seccomp-bpf", "-s999", &format!("-etrace=%process,{FILE_CALLS}")]);
        strace.arg("-o").arg(folder.join("trace"));
        strace.args([env!("CARGO_BIN_EXE_tine"), "-p", "go", "--output-format", "json"]);
        let result = Process::spawn(strace).with_input("").wait().json();
        refused += result["permission_denials"].as_array().unwrap().len();
    }

    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let traces: HashMap<String, String> =
        files.map(|file| (file.extension().unwrap().display().to_string(), project.read(&file))).collect();
    let mut ran = 0;
    let mut faults = Vec::new();
    for (process, trace) in &traces {
        let Some(start) = trace.lines().find(|line| line.starts_with("execve") && line.contains("--norc")) else {
            continue;
        };
        ran += 1;
        for line in with_descendants(process, &traces) {
            faults.extend(fault(line, &project).map(|fault| format!("{start}\n  {fault}: {line}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(ran + refused, COMMANDS);
    assert!(ran > COMMANDS / 10, "only {ran} commands ran");
    assert!(!has_sprung(&project) && project.model.turns().iter().all(|turn| !turn.contains("hunter2")));
    println!("{ran} of {COMMANDS} commands ran unasked");
}
