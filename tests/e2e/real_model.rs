//! Turns on a real model: SmolLM2-360M under llama.cpp.

mod gateway;

use std::ffi::OsStr;
use std::net::TcpListener;

use tine_tests::*;

/// Runs a script of `tests/real-model` on a free port until the process is dropped. Returns when `health` answers.
fn start_server(project: &Project, script: &str, more_args: &[&OsStr], health: &str) -> (Process, String) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut serve = project.program(repository().join("tests/real-model").join(script));
    serve.arg(tool("smol").parent().unwrap()).arg(port.to_string()).args(more_args);
    let server = Process::spawn(serve);
    let url = format!("http://127.0.0.1:{port}");
    // On a busy machine LiteLLM takes longer to start than the harness waits.
    let mut probe = project.program("curl");
    probe.args(["--fail", "--silent", "--retry", "240", "--retry-all-errors", "--retry-delay", "1"]);
    let answer = probe.arg(format!("{url}{health}")).output().unwrap();
    assert!(answer.status.success(), "{script} did not start: {}", server.stderr());
    (server, url)
}

fn serve_llama(project: &Project) -> (Process, String) {
    start_server(project, "serve", &[], "/health")
}

/// The model can ramble for thousands of tokens, hence `max_output`.
fn project_on_llama(api: Api, max_output: u64) -> (Project, Process) {
    let project = Project::with_files([("note.txt", "The meeting is on Tuesday.\n")]);
    let (server, url) = serve_llama(&project);
    let url = format!("{url}{}", if api == Api::Anthropic { "" } else { "/v1" });
    (project.with_profile(api, json!({ "url": url, "model": "smol", "maxOutput": max_output })), server)
}

/// A turn on one busy core can outlast the harness's limit.
fn run(project: &Project, args: &[&str]) -> Value {
    let output = project.command(args).args(["--output-format", "json"]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

/// What the server counted in a run's requests, cached or not.
fn input_tokens(result: &Value) -> u64 {
    let fields = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    fields.iter().filter_map(|field| result["usage"][field].as_u64()).sum()
}

#[test]
#[ignore = "needs the model: scripts/test model"]
fn a_turn_calls_a_tool_and_answers() {
    for api in [Api::Chat, Api::Anthropic] {
        let (project, _server) = project_on_llama(api, 200);

        let result = run(&project, &["-p", r#"Call Read with file_path "note.txt"."#, "--bare", "--max-turns", "3"]);

        assert!(result["result"].as_str().unwrap().contains("Tuesday"), "{api:?}: {result}");
        let context = project.tine(["context", result["session_id"].as_str().unwrap(), "--json"]).json();
        assert_eq!(context["windowTokens"], 8192, "{api:?}");
    }
}

#[test]
#[ignore = "needs the model: scripts/test model"]
fn the_context_is_within_a_tenth_of_the_servers_count_before_a_first_reply() {
    let (project, _server) = project_on_llama(Api::Chat, 16);
    let english = "Run the tests before every commit, and keep each function short. ";
    let chinese = "每次提交之前都要运行测试，并且让每个函数保持简短。";
    for rule in [english, chinese] {
        project.write("CLAUDE.md", rule.repeat(20));
        let before = project.open([]).context().total_tokens;

        let result = run(&project, &["-p", "Say hi.", "--max-turns", "1"]);

        assert_eq!(result["num_turns"], 1, "{result}");
        let counted = input_tokens(&result);
        println!("Tine said {before} and the server counted {counted} with: {rule}");
        assert!(before.abs_diff(counted) * 10 <= counted, "{result}");
    }
}

#[test]
#[ignore = "needs the model: scripts/test model"]
fn the_gauge_follows_the_servers_count_through_a_compaction_and_its_undo() {
    /// What "Say hi." and the chat template add to the context that the gauge shows.
    const PROMPT_TOKENS: u64 = 13;
    let (project, _server) = project_on_llama(Api::Chat, 100);
    let small = ["--bare", "--tools", "", "--system-prompt", "Answer in one short sentence."];
    let send_with = |args: &[&str]| run(&project, &[args, &small].concat());
    let send = |profile: &str, prompt: &str| send_with(&["-p", prompt, "--resume", "gauge", "--profile", profile]);
    let checked_gauge = |when: &str| {
        let shown = project.tine(["context", "gauge", "--json"]).json()["totalTokens"].as_u64().unwrap();
        let counted = input_tokens(&send("scripted", "Say hi.")) - PROMPT_TOKENS;
        println!("{when}, Tine said {shown} and the server counted {counted}");
        assert!(shown.abs_diff(counted) * 10 <= counted, "{when}: {shown} against {counted}");
        shown
    };
    // The profile `scripted` is llama.cpp here. The scripted model writes the long answer and the summary, which the
    // real one would be slow at. It takes a request without tools for a title's.
    project.merge_settings(json!({ "profiles": { "writer": project.profile(Api::Chat) } }));
    let long = say("The build runs the tests, and then it packs the program. ".repeat(60));
    project.model.script([long.answering(Kind::Title).repeat()]);
    send_with(&["-p", "Describe the build.", "--name", "gauge", "--profile", "writer"]);
    send("scripted", "Say hi.");

    let full = checked_gauge("before the compaction");
    let receipt = send("writer", "/compact");
    send("scripted", "/status");
    assert!(checked_gauge("after the compaction") < full, "{receipt}");
    send("scripted", "/uncompact");
    assert!(checked_gauge("after the undo") > full);
}
