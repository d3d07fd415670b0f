use super::*;

#[tokio::test]
async fn a_skill_is_named_up_front_and_read_on_demand() {
    let b = Bench::with(|options, profile| profile.skills = vec![options.data_dir.with_file_name("skills")]);
    b.put(
        "skills/pdf/SKILL.md",
        "---\r\nname: pdf-forms\r\ndescription: >\r\n  Fills in\r\n  forms.\r\n---\r\nRun fill.sh.",
    );
    b.put("skills/pdf/scripts/fill.sh", "echo filled");
    b.put("skills/pdf/examples/SKILL.md", "No skill of its own.");
    b.put(
        "skills/office/notes/SKILL.md",
        "---\nname: Meeting  Notes\ndescription: Use for: minutes,\n  agendas\n---\n",
    );
    b.put("skills/bare/SKILL.md", "\n# Tidies up\n\nDo it.");

    let offer = b.tools.offer(&ProfileName::initial()).await;
    let listed: Vec<_> = offer.skills.iter().map(|skill| (&*skill.name, &*skill.description)).collect();
    assert_eq!(
        listed,
        [("Meeting Notes", "Use for: minutes, agendas"), ("bare", "Tidies up"), ("pdf-forms", "Fills in forms.")]
    );

    assert!(b.ok("skill", json!({ "name": "pdf-forms" })).await.starts_with("Run fill.sh.\n"));
    assert_eq!(b.ok("skill", json!({ "name": "pdf-forms", "file": "scripts/fill.sh" })).await, "echo filled");
    assert_eq!(b.sh("sh ../skills/pdf/scripts/fill.sh").await, "filled");
    b.fails(
        "skill",
        json!({ "name": "pdf-forms", "file": "../../baton.toml" }),
        "outside the skill. Call again with one of: SKILL.md, examples/SKILL.md, scripts/fill.sh",
    )
    .await;
    b.fails("skill", json!({ "name": "other" }), "pdf-forms").await;
}

#[tokio::test]
async fn runaway_front_matter_is_left_out_by_its_files_name() {
    let b = Bench::with(|options, profile| profile.skills = vec![options.data_dir.with_file_name("skills")]);
    let aliases = |levels: usize, width: usize| {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); width].join(","));
        format!("a0: &a0 [x]\n{}", String::from_iter((1..levels).map(level)))
    };
    let runaways = [
        ("chain", aliases(20_000, 1), "over 100 kB"),
        ("deep", format!("z:\n{}x\n", "- ".repeat(20_000)), "nested more than 32 deep"),
        ("wide", aliases(12, 10), "over 100 kB"),
    ];
    for (name, front, _) in runaways.iter().chain([&("modest", aliases(400, 1), "")]) {
        b.put(&format!("skills/{name}/SKILL.md"), format!("---\nname: {name}\ndescription: A skill\n{front}---\n"));
    }
    let offer = b.tools.offer(&ProfileName::initial()).await;
    assert_eq!(Vec::from_iter(offer.skills.iter().map(|skill| &*skill.name)), ["modest"]);
    for (name, _, cause) in runaways {
        let names_it = |warning: &String| warning.contains(&format!("{name}/SKILL.md")) && warning.ends_with(cause);
        assert!(offer.warnings.iter().any(names_it), "{:?}", offer.warnings);
    }
}
