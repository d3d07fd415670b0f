use std::fs;

use rustix::process::Signal;

use super::{BROKEN, MENDED, git, project, result_of, write};
use crate::site::OWNER;

#[tokio::test]
async fn a_fix_fails_its_check_once_and_is_then_read_and_merged_onto_a_branch_that_has_moved() {
    let (site, repository) = project("check = 'sh test.sh'").await;
    let mut bot = site.start("run");
    let steps = vec![write("add.sh", "echo $(($1 * $2))\n"), "That should do.".into(), write("add.sh", MENDED)];
    let result = result_of(&site, "delegate fix this", steps, "It adds now.").await;
    site.model.request("sum is 6", 0).await;
    assert!(result.text.contains('✅') && result.text.contains("Check passed: sh test.sh · exit 0"), "{result:?}");
    assert_eq!(fs::read_to_string(repository.path().join("add.sh")).unwrap(), BROKEN);

    site.chat.press(OWNER, &result, "Diff");
    site.chat.expect(OWNER, "+echo $(($1 + $2))").await;
    git(&repository, "commit -q --allow-empty -m meanwhile");
    bot.signal(Signal::TERM);
    bot.ended().await;
    let _bot = site.start("run");

    site.chat.press(OWNER, &result, "Accept");
    let merged = site.chat.expect(OWNER, "is merged into main").await;
    let head = git(&repository, "rev-parse --short=8 HEAD");
    assert!(merged.text.contains("Check passed") && merged.text.contains(&head), "{merged:?}");
    assert_eq!(fs::read_to_string(repository.path().join("add.sh")).unwrap(), MENDED);
    let own = git(&repository, "log --format=%B HEAD^..HEAD^2");
    assert!(own.starts_with("fix this") && own.matches("Co-authored-by: ").count() == 1, "{own}");
    assert_eq!(git(&repository, "status --porcelain --branch"), "## main");
    assert_eq!(git(&repository, "branch"), "* main");

    site.chat.press(OWNER, &result, "Accept");
    site.chat.expect(OWNER, "was already merged").await;
}

#[tokio::test]
async fn a_conflict_is_sent_back_and_a_long_diff_is_attached() {
    let (site, repository) = project("").await;
    let _bot = site.start("run");
    let mend = write("add.sh", MENDED);
    // The last two steps are for its second round.
    let notes = write("notes", &"line\n".repeat(400));
    let steps = serde_json::json!([mend, notes, "It adds now.", mend, "Resolved."]);
    site.chat.command(OWNER, &format!("delegate fix this {}", crate::model::script(steps)));
    let result = site.chat.expect(OWNER, "It adds now.").await;
    site.chat.press(OWNER, &result, "Diff");
    let attached = || site.chat.posts(OWNER).into_iter().flat_map(|post| post.files).next();
    assert!(baton_bot_tests::eventually(attached, || "no file".into()).await.0.ends_with(".diff"));

    fs::write(repository.path().join("add.sh"), "echo mine\n").unwrap();
    git(&repository, "commit -qam mine");
    site.chat.press(OWNER, &result, "Accept");
    let refusal = site.chat.expect(OWNER, "It conflicts with main in: add.sh").await;
    site.chat.press(OWNER, &refusal, "Send back");
    let resolved = site.chat.expect(OWNER, "Resolved.").await;
    site.model.request("conflict markers in: add.sh", 0).await;
    site.chat.press(OWNER, &result, "Accept");
    site.chat.expect(OWNER, "Accept its latest result").await;
    site.chat.press(OWNER, &resolved, "Accept");
    site.chat.expect(OWNER, "is merged into main").await;
    assert_eq!(fs::read_to_string(repository.path().join("add.sh")).unwrap(), MENDED);
}
