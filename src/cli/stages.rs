//! `hanpipe stages`.

use crate::message::suggestion;
use crate::{Error, Registry};

pub fn stages(name: Option<String>, markdown: bool, registry: &Registry) -> Result<String, Error> {
    let types = registry.types();
    if let Some(name) = name {
        let nearest = || suggestion(&name, types.iter().map(|known| known.name.as_str())).unwrap_or_default();
        let stage =
            registry.get(&name).ok_or_else(|| Error::Usage(format!("unknown stage type `{name}`{}", nearest())))?;
        return Ok(format!("{}: {}\n", stage.name, stage.manual));
    }
    if markdown {
        let pages: String = types.iter().map(|stage| format!("\n## `{}`\n\n{}\n", stage.name, stage.manual)).collect();
        return Ok(format!(
            "# Stages\n\n<!-- Written by `hanpipe stages --markdown`. Edit the stage's source instead. -->\n{pages}"
        ));
    }
    let rows: String = types
        .iter()
        .map(|stage| format!("{:15} {}\n", stage.name, stage.manual.lines().next().unwrap_or_default()))
        .collect();
    Ok(rows + "\n`hanpipe stages TYPE` shows a stage's options.\n")
}
