//! Folders in the Agent Skills format: a `SKILL.md` whose front matter says when to read the rest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use baton_bot_core::encoding::{self, UTF_8};
use baton_bot_core::ports::tools::ToolOutput;
use baton_bot_core::ports::workspaces::DiskError;
use baton_bot_core::settings::Skill;
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, YamlLoader};

use crate::files::on_skills_file;
use crate::folder::{Folder, failed};
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Offer, ProfileOptions, WebOptions, off_thread};

const MANIFEST: &str = "SKILL.md";
const FILE_BYTES: u64 = 1_000_000;
const DESCRIPTION_CHARS: usize = 1024;
const FRONT_MATTER_DEPTH: usize = 32;
/// Values, and the bytes of their text, with every alias written out.
const FRONT_MATTER_SIZE: usize = 100_000;

arguments! {
    pub struct ReadSkill {
        name: String,
        file: Option<String>,
    }
}

impl Tool for ReadSkill {
    const NAME: &str = "skill";
    const DESCRIPTION: &str = "Read a skill's instructions before using it, or one of its files.";
    const READ_ONLY: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        !profile.skills.is_empty()
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        Ok(ToolOutput::success(read(&call.profile.skills, self).await?))
    }
}

struct Found {
    folder: PathBuf,
    description: String,
    body: String,
}

pub async fn offer(folders: &[PathBuf], offer: &mut Offer) {
    if folders.is_empty() {
        return;
    }
    let folders = folders.to_vec();
    let (skills, warnings) = off_thread(move || Ok(find(&folders))).await.unwrap_or_default();
    offer.skills.extend(skills.into_iter().map(|(name, found)| Skill { name, description: found.description }));
    offer.warnings.extend(warnings);
}

async fn read(folders: &[PathBuf], call: ReadSkill) -> Result<String, DiskError> {
    let folders = folders.to_vec();
    off_thread(move || {
        let (skills, _) = find(&folders);
        let unknown = || {
            DiskError::Failed(format!("there is no skill {}. Call again with one of {:?}", call.name, skills.keys()))
        };
        let skill = skills.get(&call.name).ok_or_else(unknown)?;
        match call.file.filter(|file| !file.is_empty()) {
            Some(file) => text(&skill.folder, &file).map_err(|error| match Folder::at(skill.folder.clone()) {
                Ok(folder) => on_skills_file(&folder, error),
                Err(_) => error,
            }),
            None => Ok(format!("{}\n\n[This skill's files are in {}]", skill.body, skill.folder.display())),
        }
    })
    .await
}

/// The skills by name, where the first of a name wins, and why any other was left out.
fn find(folders: &[PathBuf]) -> (BTreeMap<String, Found>, Vec<String>) {
    let mut skills = BTreeMap::new();
    let mut warnings = Vec::new();
    for folder in folders {
        let mut candidates: Vec<_> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        candidates.push(folder.clone());
        candidates.retain(|candidate| candidate.join(MANIFEST).exists());
        candidates.sort();
        if candidates.is_empty() {
            warnings.push(format!("{} holds no skill", folder.display()));
        }
        for candidate in candidates {
            match parse(&candidate) {
                Ok((name, found)) => drop(skills.entry(name).or_insert(found)),
                Err(cause) => warnings.push(format!("{} is left out: {cause}", candidate.join(MANIFEST).display())),
            }
        }
    }
    (skills, warnings)
}

fn parse(folder: &Path) -> Result<(String, Found), String> {
    let text = text(folder, MANIFEST).map_err(|error| error.to_string())?;
    let parts = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let (front, body) = parts.ok_or("it does not begin with front matter between two `---` lines")?;
    check_size(front)?;
    let front = YamlLoader::load_from_str(front).map_err(|error| error.to_string())?;
    let field = |name: &str| front.first().and_then(|front| front[name].as_str()).ok_or(format!("it has no `{name}`"));
    let name = field("name")?;
    if !(1..=64).contains(&name.chars().count()) || !name.chars().all(|c| c.is_alphanumeric() || c == '-') {
        return Err("its name should be up to 64 letters, digits and hyphens".into());
    }
    let description = Vec::from_iter(field("description")?.split_whitespace()).join(" ");
    let description = description.chars().take(DESCRIPTION_CHARS).collect();
    Ok((name.to_owned(), Found { folder: folder.to_owned(), description, body: body.trim().to_owned() }))
}

/// The loader recurses, and copies what each alias names, so a few lines could exhaust the stack or the memory.
fn check_size(front_matter: &str) -> Result<(), String> {
    let mut parser = Parser::new_from_str(front_matter);
    let mut size = 0;
    let mut anchored_sizes = BTreeMap::new();
    // Each collection that is open: its anchor, and the size before it.
    let mut open = Vec::new();
    loop {
        match parser.next_token().map_err(|error| error.to_string())?.0 {
            Event::StreamEnd => return Ok(()),
            Event::Alias(anchor) => size += anchored_sizes.get(&anchor).unwrap_or(&1),
            Event::Scalar(text, _, anchor, _) => {
                size += 1 + text.len();
                anchored_sizes.insert(anchor, 1 + text.len());
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, size));
                size += 1;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                anchored_sizes.extend(open.pop().map(|(anchor, before)| (anchor, size - before)));
            }
            _ => {}
        }
        if open.len() > FRONT_MATTER_DEPTH {
            return Err(format!("its front matter is nested more than {FRONT_MATTER_DEPTH} deep"));
        }
        if size > FRONT_MATTER_SIZE {
            return Err(format!("its front matter, with aliases written out, is over {} kB", FRONT_MATTER_SIZE / 1000));
        }
    }
}

fn text(folder: &Path, file: &str) -> Result<String, DiskError> {
    let bytes = Folder::at(folder.to_owned()).map_err(failed(file))?.read(file, FILE_BYTES)?;
    let decoded = encoding::decode(&bytes.ok_or_else(|| DiskError::Missing(file.to_owned()))?, UTF_8);
    let note = decoded.complaint(file).map(|complaint| format!("\n[For its author: {complaint}]"));
    Ok(decoded.text + &note.unwrap_or_default())
}
