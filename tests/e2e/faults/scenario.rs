//! Each operation that writes, with what must hold however it is cut short.

use tine_tests::*;

type Check = Box<dyn Fn(&Project, &Output)>;

pub struct Scenario {
    pub project: Project,
    pub args: Vec<String>,
    check: Check,
}

impl Scenario {
    fn new(project: Project, args: &[&str], check: impl Fn(&Project, &Output) + 'static) -> Self {
        Self { project, args: args.iter().map(|&arg| arg.into()).collect(), check: Box::new(check) }
    }

    pub fn check(&self, output: &Output) {
        assert!(!output.stderr.contains("panicked"), "{}", output.stderr);
        (self.check)(&self.project, output);
    }
}

/// What the next request of a session says. The scripted model has accepted it.
fn next_request(project: &Project, id: &str) -> String {
    project.tine(["-p", "NEXT", "-r", id]).ok();
    project.model.requests().iter().rfind(|request| request.contains("NEXT")).unwrap().text()
}

/// How many shells run in the project, where there is a `/proc` to tell.
pub fn shells_in(project: &Project) -> usize {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten().map(|process| process.path());
    let inside = processes.filter(|process| process.join("cwd").read_link().is_ok_and(|cwd| cwd == project.folder));
    inside.filter(|process| process.join("exe").read_link().is_ok_and(|program| program.ends_with("bash"))).count()
}

pub fn turn() -> Scenario {
    const HEAD: (&str, &str) = ("nested/.git/HEAD", "ref: refs/heads/main\n");
    let project = Project::with_files([("ran", ""), ("pids", ""), ("code", "version 0"), HEAD]).allow_all();
    let id = project.turn(&["FIRST"], []);
    project.model.respond(|request| match request.results().len() {
        _ if request.contains("NEXT") => None,
        step @ (0 | 2) => {
            Some(think("Hm.").say(format!("SAID-{step}")).and(bash(format!("echo $$ >> pids; echo {step} >> ran"))))
        }
        1 => Some(say("SAID-1").and(edit("code", "version 0", "version 1"))),
        _ => Some(say("SAID-3")),
    });
    Scenario::new(
        project,
        &["-p", "SECOND", "-r", &id.clone(), "--output-format", "stream-json"],
        move |project, output| {
            eventually("no command is left", || {
                let known = project.read("pids").lines().any(|pid| is_running(pid.parse().unwrap()));
                !known && shells_in(project) == 0
            });
            let (ran, sent) = (project.read("ran"), next_request(project, &id));
            let asked = project.model.requests().iter().any(|request| request.contains("SECOND"));
            assert!(sent.contains("FIRST") && sent.contains("SECOND") == asked, "{sent}");
            for step in 0..4 {
                let (said, ran) = (format!("SAID-{step}"), ran.contains(&step.to_string()));
                assert!(sent.contains(&said) || !(ran || output.stdout.contains(&said)), "{said} is lost");
            }
            assert!(["", "0\n", "2\n", "0\n2\n"].contains(&&*ran) && project.read("ran") == ran, "{ran}");
            assert!(["version 0", "version 1"].contains(&&*project.read("code")));
            let git_files = std::fs::read_dir(project.path("nested/.git")).unwrap().count();
            assert_eq!((git_files, &*project.read(HEAD.0)), (1, HEAD.1));
        },
    )
}

pub fn compaction() -> Scenario {
    let project = Project::new();
    let id = project.turn(&["FIRST"], [say("LONG ANSWER ".repeat(500))]);
    project.turn(&["SECOND", "-r", &id], []);
    project.model.script([summary("GIST")]);
    Scenario::new(project, &["-p", "/compact", "-r", &id.clone()], move |project, output| {
        let sent = next_request(project, &id);
        assert!(
            sent.contains("FIRST") && sent.contains("SECOND") && sent.contains("GIST") != sent.contains("LONG ANSWER")
        );
        assert!(sent.contains("GIST") || output.code != Some(0));
    })
}

pub fn rewind() -> Scenario {
    let project = Project::with_files((0..4).map(|n| (format!("src/{n}"), "old\n"))).allow_all();
    let id = project.turn(&["FIRST"], [bash("rm src/0; for n in 1 2 3 4; do echo new > src/$n; done"), say("Done.")]);
    project.write("mine", "the user's");
    Scenario::new(project, &["rewind", &id.clone(), "--to", "1"], move |project, output| {
        let sent = next_request(project, &id);
        let files: Vec<_> =
            (0..5).map(|n| std::fs::read_to_string(project.path(format!("src/{n}"))).unwrap_or_default()).collect();
        let (old, new) = (["old\n", "old\n", "old\n", "old\n", ""], ["", "new\n", "new\n", "new\n", "new\n"]);
        // A file that could not be written is named, and the rest is restored. Only a crash is all or nothing.
        let named = |n: usize| {
            output.code == Some(1) && format!("{}{}", output.stdout, output.stderr).contains(&format!("src/{n}"))
        };
        let restored = (0..5).all(|n| files[n] == old[n] || named(n) && files[n] == new[n]);
        assert!(
            restored || files == new && output.code != Some(0) && sent.contains("FIRST"),
            "{files:?}\n{}",
            output.stderr
        );
        assert_eq!(project.read("mine"), "the user's");
        assert_eq!(
            std::fs::read_dir(project.path("src")).unwrap().count(),
            files.iter().filter(|text| !text.is_empty()).count()
        );
    })
}

pub fn import() -> Scenario {
    let project = Project::new();
    let id = project.turn(&["FIRST", "-n", "carried"], [bash("echo OUTPUT"), say("LAST")]);
    let bundle = project.scratch.join("session.bundle").to_str().unwrap().to_owned();
    project.tine(["export", &id, "--format", "bundle", "-o", &bundle]).ok();
    project.tine(["sessions", "delete", &id, "--yes"]).ok();
    Scenario::new(project, &["sessions", "import", &bundle.clone()], move |project, output| {
        let listed = || project.tine(["sessions", "list", "--all", "--json"]).json().as_array().unwrap().len();
        assert!(listed() == 1 || output.code != Some(0));
        project.tine(["sessions", "import", &bundle]).ok();
        assert_eq!(listed(), 1);
        let sent = next_request(project, "carried");
        assert!(["FIRST", "OUTPUT", "LAST"].iter().all(|text| sent.contains(text)));
    })
}

pub fn deletion() -> Scenario {
    let project = Project::new().allow_all();
    let parent = project.turn(&["SHARED"], []);
    let branch = project.turn(&["BRANCH", "-r", &parent, "--fork-session"], []);
    project.turn(&["SECRET", "-r", &parent], [write("note", "SECRET"), bash("rm note")]);
    Scenario::new(project, &["sessions", "delete", &parent.clone(), "--yes"], move |project, output| {
        let sent = next_request(project, &branch);
        assert!(sent.contains("SHARED") && sent.contains("BRANCH"));
        let export = project.tine(["export", &parent]);
        if export.code == Some(0) {
            assert!(export.stdout.contains("SECRET") && output.code != Some(0));
            project.tine(["sessions", "delete", &parent, "--yes"]).ok();
        }
        project.tine(["sessions", "list"]).ok();
        for file in project.stored_files() {
            assert!(!String::from_utf8_lossy(&project.read_bytes(&file)).contains("SECRET"), "{file:?}");
        }
    })
}

/// A test for each scenario, which hands it to `driver`.
macro_rules! for_each_scenario {
    ($driver:ident) => {
        $crate::faults::scenario::for_each_scenario!($driver: turn, compaction, rewind, import, deletion);
    };
    ($driver:ident: $($name:ident),*) => {$(
        #[test]
        fn $name() {
            $driver($crate::faults::scenario::$name);
        }
    )*};
}
pub(super) use for_each_scenario;
