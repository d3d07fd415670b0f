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
const NAME_CHARS: usize = 64;
/// Collections sort their skills into folders.
const FOLDER_DEPTH: usize = 3;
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
        let mut candidates = Vec::new();
        gather(folder, FOLDER_DEPTH, &mut candidates);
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

fn gather(folder: &Path, depth: usize, skills: &mut Vec<PathBuf>) {
    let is_skill = folder.join(MANIFEST).exists();
    skills.extend(is_skill.then(|| folder.to_owned()));
    // Below the top, the folders in a skill are its own files.
    if depth > 0 && (!is_skill || depth == FOLDER_DEPTH) {
        let is_shown = |entry: &std::fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = folder.read_dir().into_iter().flatten().flatten().filter(is_shown);
        entries.for_each(|entry| gather(&entry.path(), depth - 1, skills));
    }
}

/// As in Claude Code, the folder's name and the first line of the text stand in for what the front matter lacks.
fn parse(folder: &Path) -> Result<(String, Found), String> {
    let text = text(folder, MANIFEST).map_err(|error| error.to_string())?;
    let parts = text.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let (front, body) = parts.unwrap_or(("", &text));
    let yaml = if is_yaml(front)? { YamlLoader::load_from_str(front).unwrap_or_default() } else { Vec::new() };
    let field = |name: &str| {
        let parsed = yaml.first().and_then(|front| front[name].as_str()).map(str::to_owned);
        parsed.or_else(|| loose_field(front, name)).filter(|value| !value.trim().is_empty())
    };
    let line =
        |text: String, most| String::from_iter(Vec::from_iter(text.split_whitespace()).join(" ").chars().take(most));
    let name = field("name").unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into());
    let opening = || body.trim_start().lines().next().unwrap_or_default().trim_start_matches('#').to_owned();
    let description = line(field("description").unwrap_or_else(opening), DESCRIPTION_CHARS);
    Ok((line(name, NAME_CHARS), Found { folder: folder.to_owned(), description, body: body.trim().to_owned() }))
}

/// From front matter that is not quite YAML, as with a bare colon in a description.
fn loose_field(front_matter: &str, name: &str) -> Option<String> {
    let mut lines = front_matter.lines();
    let first = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?.trim();
    let first = if first.starts_with(['>', '|']) { "" } else { first };
    let more = lines.take_while(|line| line.is_empty() || line.starts_with(char::is_whitespace));
    Some(Vec::from_iter([first].into_iter().chain(more)).join(" ").trim().trim_matches(['"', '\'']).to_owned())
}

/// The loader recurses, and copies what each alias names, so a few lines could exhaust the stack or the memory.
fn is_yaml(front_matter: &str) -> Result<bool, String> {
    let mut parser = Parser::new_from_str(front_matter);
    let mut size = 0;
    let mut anchored_sizes = BTreeMap::new();
    // Each collection that is open: its anchor, and the size before it.
    let mut open = Vec::new();
    loop {
        let Ok((event, _)) = parser.next_token() else { return Ok(false) };
        match event {
            Event::StreamEnd => return Ok(true),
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
