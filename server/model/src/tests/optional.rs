//! Gateways that refuse a field which a request can do without.

use serde_json::{Value, json};

use super::server::{Server, whole};
use super::{fixture, request};
use crate::{Api, Client, Effort, Endpoint, Request};

/// Refuses a request that has any of these fields, and may say which.
async fn gateway(api: Api, fields: &'static [&str], names_it: bool) -> Server {
    Server::start(move |sent| match fields.iter().find(|field| sent.contains(&format!("\"{field}\":"))) {
        Some(field) if names_it => whole(422, "", &json!({ "detail": [{ "loc": ["body", field] }] }).to_string()),
        Some(_) => whole(400, "", "参数有误"),
        None => whole(200, "", &fixture(api)),
    })
    .await
}

fn last_body(server: &Server) -> Value {
    serde_json::from_str(server.requests().last().unwrap().split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[tokio::test]
async fn only_what_is_refused_is_left_out_whether_or_not_the_error_names_it() {
    let claude = "claude-sonnet-5-6";
    let cases: [(Api, &str, &[&str], &[&str]); 10] = [
        (Api::Chat, "prod-coder", &["max_tokens"], &["max_completion_tokens", "stream_options", "reasoning_effort"]),
        (Api::Chat, "gpt-6.1-sol", &["max_completion_tokens"], &["max_tokens", "stream_options"]),
        (Api::Chat, "smol", &["stream_options"], &["max_tokens", "reasoning_effort"]),
        (Api::Chat, "glm-5.3", &["thinking"], &["stream_options", "reasoning_effort"]),
        (Api::Anthropic, claude, &["thinking"], &["output_config", "cache_control"]),
        (Api::Anthropic, claude, &["output_config"], &["thinking", "cache_control"]),
        (Api::Anthropic, claude, &["cache_control"], &["thinking", "output_config"]),
        (Api::Anthropic, claude, &["output_config", "cache_control"], &["thinking"]),
        (Api::Responses, "gpt-6.1-sol", &["include"], &["reasoning", "prompt_cache_key", "store"]),
        (Api::Responses, "gpt-6.1-sol", &["prompt_cache_key"], &["reasoning", "include", "store"]),
    ];
    for (api, model, refused, kept) in cases {
        for names_it in [true, false] {
            let server = gateway(api, refused, names_it).await;
            let client = Client::new(Endpoint::new(api, &server.url));
            let request = Request { effort: Some(Effort::High), ..request(model) };
            for _ in refused {
                client.stream(&request, &mut |_| {}).await.unwrap();
            }
            let before = server.requests().len();

            client.stream(&request, &mut |_| {}).await.unwrap();

            assert_eq!(server.requests().len(), before + 1, "{refused:?} was not remembered");
            let sent = last_body(&server).to_string();
            assert!(kept.iter().all(|field| sent.contains(&format!("\"{field}\":"))), "{refused:?}: {sent}");
        }
    }
}

#[tokio::test]
async fn a_refusal_of_the_conversation_costs_no_field() {
    for error in ["Bad request", "messages.1.content.0.type: Expected `thinking`"] {
        let answer = move |sent: &str| whole(if sent.contains("Hello") { 400 } else { 200 }, "", error);
        let server = Server::start(answer).await;
        let client = Client::new(Endpoint::new(Api::Anthropic, &server.url));

        let failure = client.stream(&request("claude-sonnet-5-6"), &mut |_| {}).await.unwrap_err();

        assert!(failure.message.contains(error), "{failure}");
        assert_eq!(server.requests().len(), 2);
    }
}

#[tokio::test]
async fn the_provider_is_never_left_to_store_the_conversation() {
    let server = gateway(Api::Responses, &["store"], true).await;
    let client = Client::new(Endpoint::new(Api::Responses, &server.url));
    assert!(client.stream(&request("gpt-6.1-sol"), &mut |_| {}).await.is_err());
}
