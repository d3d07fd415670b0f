use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::models::Models;
use baton_bot_core::schema::Schema;
use baton_bot_core::transcript::{Assistant, CallId, Image, Message, ToolCall, ToolResult};
use baton_bot_models::{ModelOptions, Provider};
use serde_json::{Value, json};

use crate::server::*;

fn picture() -> Message {
    let image = Image { path: "cat.png".into(), media_type: "image/png".into(), bytes: b"PNG".to_vec() };
    Message::User { text: "Look.".into(), images: vec![image] }
}

fn answered(mut reply: Assistant) -> Vec<Message> {
    reply.calls[0].id = CallId(7);
    let result = ToolResult { call: CallId(7), text: String::new(), failed: false, image: None };
    vec![picture(), Message::Assistant(reply), Message::Tool(result)]
}

/// Where each provider wants the picture, the call and its result, and what they are.
fn expected(provider: Provider) -> Vec<(&'static str, Value)> {
    let (id, nothing, arguments) = (json!("c00000007"), json!("(no output)"), json!({"path": "a.txt"}));
    let url = json!("data:image/png;base64,UE5H");
    match provider {
        Provider::Compatible | Provider::OpenRouter => vec![
            ("/messages/1/content/1/image_url/url", url),
            ("/messages/2/tool_calls/0/function/arguments", arguments.to_string().into()),
            ("/messages/3/tool_call_id", id),
            ("/messages/3/content", nothing),
        ],
        Provider::OpenAi => vec![
            ("/input/0/content/1/image_url", url),
            ("/input/0/content/1/detail", json!("auto")),
            ("/store", json!(false)),
        ],
        Provider::Anthropic => vec![
            ("/system/0/cache_control/type", json!("ephemeral")),
            ("/messages/0/content/0/source/data", json!("UE5H")),
            ("/messages/2/content/0/tool_use_id", id),
            ("/messages/2/content/0/content", nothing),
            ("/messages/2/content/0/cache_control/type", json!("ephemeral")),
        ],
        Provider::Gemini => vec![
            ("/contents/0/parts/0/inlineData/data", json!("UE5H")),
            ("/contents/1/parts/1/functionCall/args", arguments),
            ("/contents/2/parts/0/functionResponse/id", id),
            ("/contents/2/parts/0/functionResponse/response/output", nothing),
        ],
        Provider::Ollama => vec![
            ("/options/num_ctx", json!(16_384)),
            ("/messages/1/images/0", json!("UE5H")),
            ("/messages/2/tool_calls/0/function/arguments", arguments),
            ("/messages/3/tool_name", json!("read_file")),
        ],
    }
}

#[tokio::test]
async fn a_history_moves_between_any_two_providers_and_only_its_writer_gets_the_reasoning() {
    for from in Provider::ALL {
        let server = Server::answering([from].into_iter().chain(Provider::ALL).map(success)).await;
        let screen = Screen::default();
        let reply = clients(server.options(from)).complete(&request(vec![picture()]), &screen).await.unwrap();
        assert_eq!((reply.message.text.as_str(), screen.0.lock().unwrap().as_str()), ("Voilà.", "Voilà."), "{from:?}");
        assert_eq!(reply.message.calls[0].arguments, r#"{"path":"a.txt"}"#, "{from:?}");
        assert_eq!((reply.usage.input, reply.usage.output), (100, 20), "{from:?}");
        for to in Provider::ALL {
            clients(server.options(to)).complete(&request(answered(reply.message.clone())), &screen).await.unwrap();
            let seen = server.seen().pop().unwrap();
            for (pointer, value) in expected(to) {
                assert_eq!(seen.json.pointer(pointer), Some(&value), "{from:?} to {to:?}: {pointer} in {}", seen.text);
            }
            assert_eq!(seen.text.contains("SIGNED"), from == to && to != Provider::Ollama, "{from:?} to {to:?}");
            assert_eq!(seen.text.contains("skip_thought"), to == Provider::Gemini && from != to);
            assert_eq!(seen.text.matches("c00000007").count(), 2);
            assert!(seen.headers.values().any(|value| value.to_str().unwrap().ends_with(KEY)));
            assert!(!seen.path.contains(KEY));
        }
    }
}

#[tokio::test]
async fn anthropic_gets_no_thinking_back_once_the_prefix_has_changed() {
    let server = Server::answering([Provider::Anthropic; 2].map(success)).await;
    let models = clients(server.options(Provider::Anthropic));
    let reply = models.complete(&request(vec![picture()]), &Screen::default()).await.unwrap();
    let mut changed = request(answered(reply.message));
    changed.system.push_str(" Be sceptical.");
    models.complete(&changed, &Screen::default()).await.unwrap();
    assert!(!server.seen()[1].text.contains("SIGNED"));
}

#[tokio::test]
async fn openai_gets_the_phase_of_its_words_back() {
    let mut events = reads_a_file(Provider::OpenAi);
    events.insert(4, json!({"type": "response.output_item.done", "item": {"type": "message", "phase": "commentary"}}));
    let server = Server::answering([stream(Provider::OpenAi, &events), success(Provider::OpenAi)]).await;
    let models = clients(server.options(Provider::OpenAi));
    let reply = models.complete(&request(vec![picture()]), &Screen::default()).await.unwrap();
    models.complete(&request(answered(reply.message)), &Screen::default()).await.unwrap();
    let input = &server.seen()[1].json["input"];
    assert_eq!(input[1], json!({"type": "reasoning", "summary": [], "encrypted_content": "SIGNED"}));
    assert_eq!(input[2], json!({"role": "assistant", "content": "Voilà.", "phase": "commentary"}));
}

#[tokio::test]
async fn gemini_through_openrouter_gets_a_signature_under_the_renumbered_id() {
    let signed = |id, data| json!([{"type": "reasoning.encrypted", "id": id, "data": data, "format": "google-gemini-v1", "index": 0}]);
    let call = json!({"id": "tool_1", "function": {"name": "read_file", "arguments": "{}"}});
    let event = delta(json!({"tool_calls": [call], "reasoning_details": signed("tool_1", "SIGNED")}), Some("stop"));
    let server = Server::answering([(); 3].map(|()| stream(Provider::OpenRouter, std::slice::from_ref(&event)))).await;
    let models = clients(ModelOptions { id: "google/gemini-3.8-flash".into(), ..server.options(Provider::OpenRouter) });
    let own = models.complete(&request(vec![picture()]), &Screen::default()).await.unwrap().message;
    let foreign = Assistant { reasoning: None, ..own.clone() };
    for (reply, data) in [(own, "SIGNED"), (foreign, "skip_thought_signature_validator")] {
        models.complete(&request(answered(reply)), &Screen::default()).await.unwrap();
        assert_eq!(server.seen().pop().unwrap().json["messages"][2]["reasoning_details"], signed("c00000007", data));
    }
}

#[tokio::test]
async fn every_schema_goes_out_as_a_plain_object() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let usual = json!({"type": "object", "properties": {"shape": {"type": "object"}}, "required": []});
    let either = json!({"oneOf": [{"properties": {"id": text, "path": text}}, {"properties": {"id": number}}]});
    let cases = [
        (usual.clone(), usual),
        (json!({"type": "object"}), json!({"type": "object", "properties": {}})),
        (either, json!({"type": "object", "properties": {"id": {"anyOf": [text, number]}, "path": text}})),
    ];
    for provider in Provider::ALL {
        let pointer = match provider {
            Provider::Anthropic => "/tools/0/input_schema",
            Provider::OpenAi => "/tools/0/parameters",
            Provider::Gemini => "/tools/0/functionDeclarations/0/parametersJsonSchema",
            _ => "/tools/0/function/parameters",
        };
        let server = Server::answering([provider; 3].map(success)).await;
        for (given, sent) in &cases {
            let mut request = request(vec![picture()]);
            request.tools[0].parameters = Schema::new(given);
            clients(server.options(provider)).complete(&request, &Screen::default()).await.unwrap();
            assert_eq!(server.seen()[0].json.pointer(pointer), Some(sent), "{provider:?}");
        }
    }
}

#[tokio::test]
async fn a_ragged_history_comes_out_alternating_and_calls_become_text_without_tools() {
    let said = |text: &str| Message::Assistant(Assistant { text: text.into(), ..Assistant::default() });
    let call = ToolCall { id: CallId(1), name: "no such.tool".into(), arguments: "{oops".into() };
    let mut ragged = request(vec![
        said("one"),
        Message::user("two"),
        said(" "),
        Message::user("three"),
        Message::Assistant(Assistant { calls: vec![call], ..Assistant::default() }),
        Message::Tool(ToolResult { call: CallId(1), text: "four".into(), failed: true, image: None }),
        said("five"),
        said("six"),
    ]);
    let server = Server::answering([Provider::Compatible; 2].map(success)).await;
    let models = clients(server.options(Provider::Compatible));
    models.complete(&ragged, &Screen::default()).await.unwrap();
    ragged.tools.clear();
    models.complete(&ragged, &Screen::default()).await.unwrap();
    let seen = server.seen();
    let roles = |index: usize| {
        let messages = seen[index].json["messages"].as_array().unwrap();
        messages.iter().map(|message| &message["role"].as_str().unwrap()[..1]).collect::<String>()
    };
    assert_eq!((roles(0), roles(1)), ("suauatau".into(), "suauauau".into()));
    let function = &seen[0].json["messages"][4]["tool_calls"][0]["function"];
    assert_eq!(*function, json!({"name": "no_such_tool", "arguments": "{}"}));
    assert!(seen[1].text.contains("four") && !seen[1].text.contains("tool_calls"));
}

#[tokio::test]
async fn calls_are_found_without_ids_or_positions_or_in_the_text() {
    let call = |path| json!({"function": {"name": "read_file", "arguments": {"path": path}}});
    let unnumbered = delta(json!({"tool_calls": [call("a"), call("b")]}), Some("stop"));
    let leaked = delta(json!({"content": format!("<tool_call>{}</tool_call>", call("c")["function"])}), Some("stop"));
    let server = Server::answering([unnumbered, leaked].map(|event| stream(Provider::Compatible, &[event]))).await;
    let models = clients(server.options(Provider::Compatible));
    for paths in [vec!["a", "b"], vec!["c"]] {
        let reply = models.complete(&request(vec![picture()]), &Screen::default()).await.unwrap();
        let arguments: Vec<_> = reply.message.calls.into_iter().map(|call| call.arguments).collect();
        assert_eq!(arguments, paths.iter().map(|path| json!({"path": path}).to_string()).collect::<Vec<_>>());
        assert!(reply.message.text.is_empty() && reply.usage.input > 0, "usage is estimated where none comes");
    }
}

#[tokio::test]
async fn a_voice_note_is_transcribed() {
    let transcript = axum::http::Response::new(json!({"text": " Voilà. "}).to_string().into());
    let server = Server::answering([transcript, success(Provider::Gemini)]).await;
    for provider in [Provider::OpenAi, Provider::Gemini] {
        let audio = File { name: "voice.oga".into(), bytes: b"OggS".to_vec() };
        let text = clients(server.options(provider)).transcribe(&ModelName::new("main"), audio).await;
        assert_eq!(text.unwrap(), "Voilà.");
    }
    let seen = server.seen();
    assert!(seen[0].path == "/v1/audio/transcriptions" && seen[0].text.contains("audio.ogg\"\r\n\r\nOggS"));
    assert_eq!(seen[1].json["contents"][0]["parts"][0]["inlineData"]["mimeType"], "audio/ogg");
}
