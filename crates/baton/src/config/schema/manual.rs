//! Keeps the tables of `docs/config.md` current.

use super::{ANY_NAME, Declaration, Shape, declarations, description, join};
use crate::manual::assert_current;

/// Headings with their rows, in the order in which they first appear.
#[derive(Default)]
struct Sections(Vec<(String, Vec<String>)>);

impl Sections {
    fn add(&mut self, shape: &Shape, path: &str, keys: &[Declaration]) {
        match shape {
            Shape::Named(entry) => self.add(entry, &join(path, ANY_NAME), keys),
            Shape::Table => {
                let own = || keys.iter().filter(|key| key.table == path);
                own().for_each(|key| self.add_row(key));
                own().for_each(|key| self.add(&key.shape, &join(path, key.name), keys));
            }
            _ => {}
        }
    }

    /// Tables that share a heading share their rows.
    fn add_row(&mut self, key: &Declaration) {
        let heading = key.heading.map_or_else(|| format!("`[{}]`", key.table), str::to_owned);
        let row = format!("| `{}` | {} | {} |\n", key.name, key.default, description(key));
        match self.0.iter_mut().find(|(known, _)| *known == heading) {
            Some((_, rows)) if rows.contains(&row) => {}
            Some((_, rows)) => rows.push(row),
            None => self.0.push((heading, vec![row])),
        }
    }
}

#[test]
fn the_manual_lists_every_key() {
    let mut sections = Sections::default();
    sections.add(&Shape::Table, "", &declarations());
    let section = |(heading, rows): (String, Vec<String>)| {
        format!("\n## {heading}\n\n| Key | Default | Meaning |\n| --- | --- | --- |\n{}", rows.concat())
    };
    let page: String = sections.0.into_iter().map(section).collect();
    assert_current(
        "docs/config.md",
        "<!-- The rest is generated from the keys in crates/baton/src/config. -->\n",
        &page,
    );
}
