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
        let fields = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        let counted: u64 = fields.iter().filter_map(|field| result["usage"][field].as_u64()).sum();
        println!("Tine said {before} and the server counted {counted} with: {rule}");
        assert!(before.abs_diff(counted) * 10 <= counted, "{result}");
    }
}
