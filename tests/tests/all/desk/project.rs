//! `baton chat` inside a project.

use super::console::Console;
use super::home::Home;

const QUESTION: &str = "could read and change its files";

async fn with_project() -> Home {
    let home = Home::new().await;
    home.configure("");
    home.write("shop/.git/HEAD", "ref: refs/heads/main\n");
    home.write("shop/plan.txt", "say: open at nine");
    home.write("shop/src/main.c", "");
    home
}

fn start_in(home: &Home, folder: &str, words: &str) -> Console {
    Console::run(home.command(words).current_dir(home.path(folder)), 250, 300)
}

async fn leave(mut console: Console) -> String {
    console.press("\x04");
    assert_eq!(console.ended().await, Some(0));
    console.written()
}

#[tokio::test]
async fn the_project_is_worked_on_only_if_the_person_agrees() {
    let home = with_project().await;
    let console = start_in(&home, "shop/src", "chat");
    console.answer(QUESTION, "yes").await;
    assert!(console.expect("Working on").await.contains("shop"));
    console.press("an apple, and read the plan\r");
    console.expect("OPEN AT NINE").await;
    leave(console).await;

    let console = start_in(&home, "shop/src", "chat --plain");
    console.answer(QUESTION, "").await;
    console.answer(">", "read the plan").await;
    console.expect("0 apples").await;
    assert!(!leave(console).await.contains("OPEN AT NINE"));
}

#[tokio::test]
async fn a_script_names_its_workspace() {
    let home = with_project().await;
    let ask = |folder: &str| home.command("chat -q").args(["read the plan", "--workspace", folder]);
    let mut console = Console::run(ask("shop"), 250, 300);
    assert_eq!(console.ended().await, Some(0));
    assert!(console.written().contains("OPEN AT NINE"), "{}", console.written());

    let mut console = Console::run(ask("."), 250, 300);
    assert_eq!(console.ended().await, Some(1));
    assert!(console.written().contains("baton.toml"), "{}", console.written());
}

#[tokio::test]
async fn a_project_that_holds_the_config_is_not_offered() {
    let home = with_project().await;
    home.write("shop/baton.toml", &home.read(".config/baton/baton.toml"));
    let console = start_in(&home, "shop", "--config baton.toml chat --plain");
    assert!(console.expect("The model does not see this project").await.contains("baton.toml"));
    assert!(!leave(console).await.contains(QUESTION));
}
