use std::fs;
use std::time::Duration;

use baton_bot_core::ids::ActorId;
use baton_bot_tests::telegram::TOKEN;
use baton_bot_tests::{Place, ReservedPort, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::browser::Browser;
use super::http;
use super::quarantine::{CHAT, UNREADABLE, rewrite, sqlite};
use crate::code::project;
use crate::model::script;
use crate::site::{OWNER, Process, Site};

const RUN: &str = "run --dashboard 127.0.0.1:0";
const ANNOUNCED: &str = "The dashboard is at ";
const MARKUP: &str = "<img src=x onerror=alert(1)>";
const TEAM: Place = Place::group(1, 1);

async fn open(site: &Site, run: &str) -> (Process, Browser) {
    let (bot, mut page) = (site.start(run), Browser::start().await);
    page.visit(&bot.expect(ANNOUNCED).await).await;
    page.expect("#running", "Running").await;
    (bot, page)
}

/// What a browser does, without one.
struct Visitor {
    at: String,
    key: String,
}

impl Visitor {
    /// Gives the status if it is refused.
    async fn sign_in(link: &str) -> Result<Visitor, u16> {
        let (at, link) = link.split_once("#link=").unwrap();
        let answer = http().post(format!("{at}api/sign-in")).json(&json!({ "link": link })).send().await.unwrap();
        let answer = answer.error_for_status().map_err(|error| error.status().unwrap().as_u16())?;
        Ok(Visitor { at: at.into(), key: answer.json::<Value>().await.unwrap()["key"].as_str().unwrap().into() })
    }

    fn get(&self, path: &str) -> reqwest::RequestBuilder {
        http().get(format!("{}api/{path}", self.at)).bearer_auth(&self.key)
    }

    fn post(&self, path: &str, body: Value) -> reqwest::RequestBuilder {
        http().post(format!("{}api/{path}", self.at)).bearer_auth(&self.key).json(&body)
    }

    async fn read(&self, path: &str) -> Value {
        self.get(path).send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    async fn is_shut_out_soon(&self) -> bool {
        for _ in 0..300 {
            if status(self.get("board")).await == 401 {
                return true;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        false
    }
}

async fn status(request: reqwest::RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
#[ignore = "needs a browser: scripts/test --all runs it"]
async fn a_page_shows_a_whole_result_as_text_and_outlasts_a_restart() {
    let (site, port) = (Site::new().await, ReservedPort::any());
    let run = format!("run --dashboard {}", port.address());
    let (mut bot, mut page) = open(&site, &run).await;
    assert_eq!(page.evaluate("location.hash").await, "#/board");

    let result = format!("# First words\n\n{MARKUP}\n\n[a link](javascript:alert(1))\n\n…**Last words**");
    site.chat.command(OWNER, &format!("delegate describe {MARKUP} {}", script(json!([{ "long": result }]))));
    page.click("#ended .card", MARKUP).await;
    page.expect("#result h3", "First words").await;
    page.expect("#result", MARKUP).await;
    assert_eq!(page.evaluate("document.querySelectorAll('img, #result a').length").await, 0);
    assert_eq!(page.evaluate("try { document.body.innerHTML = '<b>' } catch (e) { e.name }").await, "TypeError");
    let finished = page.evaluate("location.href").await;

    site.chat.command(OWNER, &format!("delegate hold on {}", script(json!([{ "held": "Let go." }]))));
    page.click("nav a", "Board").await;
    page.expect("#running .card", "hold on").await;
    bot.signal(Signal::TERM);
    bot.ended().await;
    page.expect("#problem", "Reconnecting").await;
    page.expect("main.stale", "hold on").await;
    fs::remove_dir_all(site.home.path().join("data/delegation/live")).unwrap();
    site.model.release();
    let _bot = site.start(&run);
    page.expect("main:not(.stale) #ended .card", "hold on").await;

    page.visit(finished.as_str().unwrap()).await;
    page.reload().await;
    page.expect("#result strong", "Last words").await;
    assert_eq!(
        page.evaluate("document.querySelector('#result').innerText.split('many words').length - 1").await,
        6_200
    );

    page.click("button", "Sign out").await;
    page.expect("#signed-out", "Each link works once").await;
    page.visit(&bot.expect(ANNOUNCED).await).await;
    page.expect("#signed-out", "That link has been used").await;
}

#[tokio::test]
#[ignore = "needs a browser: scripts/test --all runs it"]
async fn a_page_acts_once_and_on_the_right_task() {
    let site = Site::new().await;
    let (_bot, mut page) = open(&site, RUN).await;
    site.chat.command(OWNER, "delegate dawdle over the build");
    page.expect("#running .card", "the build").await;
    site.chat.command(OWNER, "delegate dawdle over the docs");
    page.expect("#running .card", "the docs").await;

    // The card changes between the press and the release.
    let at = page.point_at(".card", "the build").await;
    page.mouse("mousePressed", &at, 1).await;
    let text = "[...document.querySelectorAll('.card')].at(-1).innerText";
    let before = page.evaluate(text).await;
    while page.evaluate(text).await == before {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    page.mouse("mouseReleased", &at, 1).await;
    page.expect("h1", "the build").await;

    page.type_in("textarea", &format!("look at the linker, with {TOKEN}")).await;
    page.click_times("button", "Steer", 2).await;
    page.expect(".history .said", "look at the linker, with [secret withheld]").await;
    site.chat.expect(OWNER, "The operator steered 1 from elsewhere: look at the linker").await;

    page.click_times("button", "Stop", 2).await;
    page.expect(".confirm", "Stop this task?").await;
    let slow_down = "{ const quick = fetch, gate = new Promise(open => window.letThrough = open); \
        window.fetch = async (to, how) => (how.body && await gate, quick(to, how)) }";
    page.evaluate(slow_down).await;
    page.click("button", "Yes, stop").await;
    page.click("nav a", "Board").await;
    page.click(".card", "the docs").await;
    page.expect("h1", "the docs").await;
    page.type_in("textarea", "half a thought").await;
    page.evaluate("letThrough()").await;
    site.chat.expect(OWNER, "The operator stopped it").await;
    let shown =
        "['textarea', '.receipt', '.badge'].map(it => document.querySelector(it)).map(it => it.value ?? it.innerText)";
    assert_eq!(page.evaluate(shown).await, json!(["half a thought", "", "running"]));

    page.click("nav a", "Board").await;
    page.click("#ended .card", "the build").await;
    page.expect(".receipt", "Told to stop").await;
    assert_eq!(site.chat.posts(OWNER).iter().filter(|post| post.text.contains("operator steered")).count(), 1);
}

#[tokio::test]
#[ignore = "needs a browser: scripts/test --all runs it"]
async fn a_page_follows_conversations_and_adds_up_the_bill_on_a_phone() {
    let site = Site::new().await;
    let (_bot, mut page) = open(&site, RUN).await;
    page.become_a_phone().await;
    site.chat.mention(TEAM, "where is the lighthouse");
    site.chat.expect(TEAM, "heard:").await;
    let message = format!("plan the trip {}on to its end", "on and ".repeat(500));
    site.chat.say(OWNER, &message);
    site.chat.expect(OWNER, "to its end").await;
    site.chat.command(OWNER, "handoff purpose=\"find a hotel\" target=default");
    site.chat.expect(OWNER, "✅").await;
    site.chat.command(OWNER, "handoff purpose=\"book the train\"");
    let written = site.chat.expect(OWNER, "HANDOFF.md").await.text;
    let brief = written.split_once("Its id is ").unwrap().1.split('.').next().unwrap();

    page.click("nav a", "Cost").await;
    page.expect("#by-chat", "Team").await;
    page.choose("chat", "Chat with User1").await;
    site.chat.command(OWNER, "status");
    let status = site.chat.expect(OWNER, "Today, in this chat").await.text;
    page.expect("#total", status.split_once("Today, in this chat ").unwrap().1.trim()).await;
    page.expect("#by-person", "User1").await;
    assert_eq!(page.evaluate("document.querySelectorAll('#by-chat tr').length").await, 2);
    let fits = "[...document.querySelectorAll('td, nav a')].every(it => it.getBoundingClientRect().right <= 390)";
    assert_eq!(page.evaluate(fits).await, true);
    page.photograph("dashboard-cost").await;

    page.click("nav a", "Handoffs").await;
    page.expect("select", "Chat with User1").await;
    page.click(".card", "book the train").await;
    page.expect(".markdown", "Next Steps").await;
    site.chat.command(OWNER, &format!("resume {brief}"));
    page.click("a", "where it was written").await;
    page.expect(".history .said", &message).await;
    for section in ["Continued in", "Briefs", "Tasks"] {
        page.expect("h2", section).await;
    }
    page.photograph("dashboard-session").await;
    page.click_times("a.card[href*=task]", "find a hotel", 1).await;
    page.expect("h2", "Result").await;
    assert_eq!(page.evaluate("[scrollY, document.documentElement.scrollWidth]").await, json!([0, 390]));

    page.type_in("input[type=search]", "lighthouse").await;
    page.press_enter().await;
    page.choose("chat", "Team").await;
    page.reload().await;
    page.expect(".card", "where is the lighthouse").await;
}

#[tokio::test]
#[ignore = "needs a browser: scripts/test --all runs it"]
async fn a_page_finds_one_task_among_idle_chats_and_reviews_its_change() {
    let (site, repository) = project("check = 'sh test.sh'").await;
    let (_bot, mut page) = open(&site, RUN).await;
    (1..=205).for_each(|group| site.chat.command(Place::group(group, 1), "new"));
    for group in 1..=205 {
        site.chat.expect(Place::group(group, 1), "").await;
    }
    let mend = json!(["write_file", { "path": "add.sh", "content": "echo $(($1 + $2))\n" }]);
    site.chat.command(OWNER, &format!("delegate mend the sum {}", script(json!([{ "held": mend }, "It adds now."]))));
    page.expect("#running .card", "mend the sum").await;
    site.model.release();
    page.click("#review .card", "check passed").await;
    page.expect(".diff .added", "+echo $(($1 + $2))").await;
    page.expect(".history", "Check passed: sh test.sh").await;
    page.photograph("dashboard-task").await;
    page.click("button", "Accept").await;
    site.chat.expect(OWNER, "is merged into main").await;
    assert_eq!(fs::read_to_string(repository.path().join("add.sh")).unwrap(), "echo $(($1 + $2))\n");
    page.expect("p", "merged into main, by The operator").await;
}

#[tokio::test]
#[ignore = "needs a browser: scripts/test --all runs it"]
async fn a_page_releases_a_chat_and_resends_or_drops_a_dead_letter() {
    let site = Site::new().await;
    site.baton("quarantine", 0).await;
    let (store, chat) = (sqlite(&site), ActorId::new(CHAT));
    rewrite(&store, &chat, |journal| journal.push(UNREADABLE.into())).await;
    let (_bot, mut page) = open(&site, RUN).await;
    site.chat.say(OWNER, "are you there");
    page.click("nav a", "Troubles").await;
    page.click("button", "Release").await;
    page.expect(".failure", "it stays in quarantine").await;
    rewrite(&store, &chat, Vec::clear).await;
    page.click("button", "Release").await;
    site.chat.expect(OWNER, "heard: are you there").await;

    let blocked = json!({ "ok": false, "error_code": 403, "description": "Forbidden: bot was blocked by the user" });
    site.chat.board().script("sendmessage", 403, blocked.clone());
    site.chat.command(OWNER, "status");
    page.expect(".letter", "Today, in this chat").await;
    page.expect(".title", "403 Forbidden: bot was blocked").await;
    page.photograph("dashboard-troubles").await;
    page.click_times("button", "Send again", 2).await;
    page.expect("p", "Every message was delivered").await;
    let sent = || Some(site.chat.posts(OWNER).iter().filter(|post| post.text.contains("Today, in this chat")).count());
    assert_eq!(eventually(|| sent().filter(|times| *times > 0), || "it was not sent".into()).await, 1);

    site.chat.board().script("sendmessage", 403, blocked);
    site.chat.command(OWNER, "status");
    page.become_a_phone().await;
    page.expect(".letter", "Today, in this chat").await;
    page.click("button", "Drop").await;
    page.expect(".buttons", "Drop it for good?").await;
    page.photograph("dashboard-troubles-phone").await;
    page.click("button", "Yes").await;
    page.expect("p", "Every message was delivered").await;
    assert_eq!(sent(), Some(1));
}

#[tokio::test]
async fn the_dashboard_refuses_strangers_used_links_other_sites_and_bad_requests() {
    let site = Site::new().await;
    assert!(site.baton("run --dashboard 0.0.0.0:0", 1).await.contains("only on loopback"));
    let bot = site.start(RUN);
    let link = bot.expect(ANNOUNCED).await;
    let (at, code) = link.split_once("#link=").unwrap();
    assert_eq!(status(Visitor { at: at.into(), key: code.into() }.get("board")).await, 401);
    let operator = match tokio::join!(Visitor::sign_in(&link), Visitor::sign_in(&link)) {
        (Ok(one), Err(401)) | (Err(401), Ok(one)) => one,
        _ => panic!("a link works exactly once"),
    };
    assert_eq!(status(http().get(format!("{at}api/board"))).await, 401);
    assert_eq!(status(operator.get("board").header("host", "rebound.example")).await, 403);
    assert_eq!(status(operator.get("board?after=nowhere")).await, 400);

    site.chat.command(OWNER, "delegate count sheep");
    site.chat.expect(OWNER, "heard:").await;
    let finished = &operator.read("board?column=ended").await[0]["tasks"][0]["id"];
    let steer = |id: &Value, text: &str| operator.post("act", json!({ "id": id, "action": "steer", "text": text }));
    assert_eq!(status(steer(finished, "more").header("origin", "http://other.example")).await, 403);
    assert_eq!(status(steer(finished, "more")).await, 409);
    assert_eq!(status(steer(finished, " ")).await, 400);
    assert_eq!(status(steer(&json!("../../baton"), "more")).await, 404);
    assert_eq!(status(steer(finished, &"x".repeat(65_000))).await, 413);

    assert_eq!(status(operator.post("sign-out", json!({}))).await, 200);
    assert!(operator.is_shut_out_soon().await);
}

#[tokio::test]
async fn a_persons_link_has_their_own_rights_and_ends_with_them() {
    let (site, port) = (Site::new().await, ReservedPort::any());
    let (colleague, colleague_id) = (Place::direct(2), site.chat.user_id(2));
    site.configure(&format!("allow_users = ['{colleague_id}']\n[api]\nlisten = '{}'\n", port.address()));
    let bot = site.start(RUN);
    let operators_link = bot.expect(ANNOUNCED).await;
    let in_public = format!("http://{}/dashboard/#{}", port.address(), operators_link.split_once('#').unwrap().1);
    assert_eq!(Visitor::sign_in(&in_public).await.err(), Some(401));
    let operator = Visitor::sign_in(&operators_link).await.unwrap();
    for (place, words) in [(OWNER, "the admin's own"), (colleague, "the colleague's own"), (TEAM, "the team's")] {
        site.chat.mention(place, words);
        site.chat.expect(place, "heard:").await;
        site.chat.command(place, &format!("delegate finish {words}"));
        site.chat.expect(place, "Your goal").await;
    }
    let sign_in = async |place| {
        site.chat.command(place, "dashboard");
        let post = site.chat.expect(place, "#link=").await;
        Visitor::sign_in(post.text.split_whitespace().find(|word| word.contains("#link=")).unwrap()).await.unwrap()
    };
    let (admin, member) = (sign_in(OWNER).await, sign_in(colleague).await);
    let tasks = operator.read("board?column=ended").await[0]["tasks"].take();
    let sessions = operator.read("sessions").await["sessions"].take();
    let about = |rows: &Value, words: &str| {
        rows.as_array().unwrap().iter().find(|row| row.to_string().contains(words)).unwrap().clone()
    };
    let id = |row: &Value| row["id"].as_str().unwrap().to_owned();

    for (visitor, words, may) in [
        (&member, "colleague's", true),
        (&member, "admin's", false),
        (&member, "team's", false),
        (&admin, "colleague's", false),
        (&admin, "team's", true),
    ] {
        let (task, session) = (about(&tasks, words), about(&sessions, words));
        let (task_id, session_id, chat) = (id(&task), id(&session), id(&task["chat"]));
        let child = operator.read(&format!("task?id={task_id}")).await["session"].as_str().unwrap().to_owned();
        for path in [
            format!("task?id={task_id}"),
            format!("result?id={task_id}"),
            format!("session?id={session_id}"),
            format!("history?from=0&session={session_id}"),
            format!("history?from=0&session={child}"),
            format!("search?query=own&chat={chat}"),
        ] {
            assert_eq!(status(visitor.get(&path)).await, if may { 200 } else { 404 }, "{words}: {path}");
        }
        for path in ["board".into(), "sessions".into(), format!("board?chat={chat}"), format!("sessions?chat={chat}")] {
            assert_eq!(visitor.read(&path).await.to_string().contains(words), may, "{words}: {path}");
        }
        let reopen = visitor.post("act", json!({ "id": task_id, "action": "reopen", "text": "once more" }));
        assert_eq!(status(reopen).await, if may { 200 } else { 404 }, "{words}");
    }
    site.chat.expect(TEAM, "User1 steered 1 from elsewhere: once more").await;
    site.chat.expect(colleague, "User2 steered 1 from elsewhere: once more").await;
    assert_eq!(member.read("cost?days=2").await["chats"].as_array().unwrap().len(), 1);
    assert_eq!(status(admin.get("troubles")).await, 403);

    site.configure(&format!("[api]\nlisten = '{}'\n", port.address()));
    bot.signal(Signal::HUP);
    assert!(member.is_shut_out_soon().await);
}
