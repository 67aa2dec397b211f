//! Saves and loads a recipe's switches and settings as TOML.

use std::any::Any;
use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::Recipe;
use crate::error::{Nearest, line_at};
use crate::range::in_range;
use crate::{InvalidSetting, SettingsError, text_file};

/// The version of the file's format.
const VERSION: i64 = 1;
/// The standard settings take under a kilobyte.
const MOST_BYTES: usize = 4 << 20;

/// A resource that can be saved and loaded: any type with serde's two traits.
pub trait Settings: Serialize + DeserializeOwned + Any + Send + Sync {}

impl<T: Serialize + DeserializeOwned + Any + Send + Sync> Settings for T {}

/// For `#[serde(deserialize_with = "non_negative")]` on a setting that is a size or a strength.
pub fn non_negative<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    let value = f32::deserialize(deserializer)?;
    if value >= 0.0 { Ok(value) } else { Err(serde::de::Error::custom(format!("{value} is below 0"))) }
}

type Value = Box<dyn Any + Send + Sync>;
type Parsed<'a> = Spanned<DeValue<'a>>;

/// Converts one type of setting.
#[derive(Clone, Copy)]
pub(super) struct Codec {
    save: fn(&dyn Any) -> Result<Option<toml::Value>, String>,
    load: fn(Parsed<'_>) -> Result<Value, toml::de::Error>,
}

impl Codec {
    pub(super) fn of<T: Settings>() -> Self {
        Self {
            // By way of text, which keeps an `f32` of 0.1 from becoming 0.10000000149011612.
            save: |value| {
                let text = toml::to_string(&BTreeMap::from([("value", value.downcast_ref::<T>())]));
                let table = text.map_err(|error| error.to_string())?.parse::<toml::Table>();
                Ok(table.map_err(|error| error.to_string())?.remove("value"))
            },
            load: |value| Ok(Box::new(T::deserialize(ValueDeserializer::from(value))?)),
        }
    }
}

/// What is wrong with a file, and where.
struct Fault(Option<Range<usize>>, String);

impl From<toml::de::Error> for Fault {
    fn from(error: toml::de::Error) -> Self {
        Self(error.span(), error.message().into())
    }
}

/// A file that has been checked, and not yet applied.
#[derive(Default)]
struct Changes {
    switches: Vec<(String, bool)>,
    values: Vec<(usize, Value)>,
}

impl Recipe {
    /// Writes the [switches](Self::switches) and the resources that were added
    /// [as settings](crate::Resources::add_settings). The file is replaced whole or not at all.
    pub fn save_settings(&self, path: impl AsRef<Path>) -> Result<(), SettingsError> {
        let path = path.as_ref();
        let failure = |cause: String| SettingsError { path: path.into(), line: None, cause };
        let text = self.settings_text().map_err(failure)?;
        self.read_settings(&text).map_err(|Fault(_, cause)| failure(format!("it would not load again: {cause}")))?;
        let write = || {
            // Writing through a link keeps it one.
            let mut file = atomic_write_file::AtomicWriteFile::open(path.canonicalize().unwrap_or(path.into()))?;
            file.write_all(text.as_bytes())?;
            file.commit()
        };
        write().map_err(|error| failure(error.to_string()))
    }

    /// Applies a file of settings: all of it, or on an error nothing. Switches and resources that
    /// it does not mention stay as they are.
    pub fn load_settings(&mut self, path: impl AsRef<Path>) -> Result<(), SettingsError> {
        let path = path.as_ref();
        let failure = |line, cause| SettingsError { path: path.into(), line, cause };
        let text = text_file::read(path, MOST_BYTES).map_err(|error| failure(None, error.to_string()))?;
        // TOML would keep a carriage return inside a string of several lines.
        let text = text.replace("\r\n", "\n");
        self.apply(&text)
            .map_err(|Fault(place, cause)| failure(place.and_then(|place| line_at(&text, place.start)), cause))
    }

    /// The resources that were added [as settings](crate::Resources::add_settings), by name, for an editor
    /// that knows none of their types.
    pub fn settings(&self) -> Result<toml::Table, InvalidSetting> {
        let mut settings = toml::Table::new();
        for (entry, codec) in self.resources.entries.iter().filter_map(|entry| Some((entry, entry.codec?))) {
            let failure = |cause: &str| InvalidSetting(format!("{:?} {cause}", entry.name));
            let value = (codec.save)(&*entry.value).map_err(|cause| failure(&format!("cannot be saved: {cause}")))?;
            settings.insert(
                entry.name.clone(),
                value.ok_or_else(|| failure("is `None`, which TOML cannot hold: put it in a struct"))?,
            );
        }
        Ok(settings)
    }

    /// Replaces some of those resources, with the checks that a file gets: all, or on an error none.
    pub fn set_settings(&mut self, settings: toml::Table) -> Result<(), InvalidSetting> {
        self.apply(&file_text(toml::Table::new(), settings)).map_err(|Fault(_, cause)| InvalidSetting(cause))
    }

    fn apply(&mut self, text: &str) -> Result<(), Fault> {
        let changes = self.read_settings(text)?;
        for (name, enabled) in changes.switches {
            self.set_enabled(&name, enabled).expect("the name was checked");
        }
        changes.values.into_iter().for_each(|(index, value)| self.resources.entries[index].value = value);
        Ok(())
    }

    fn settings_text(&self) -> Result<String, String> {
        let switch = |name: &str| (name.to_owned(), (self.is_enabled(name) == Ok(true)).into());
        Ok(file_text(self.switches().into_iter().map(switch).collect(), self.settings().map_err(|error| error.0)?))
    }

    fn read_settings(&self, text: &str) -> Result<Changes, Fault> {
        text_file::check_size(text.len() as u64, MOST_BYTES).map_err(|cause| Fault(None, cause))?;
        let file = DeTable::parse(text)?.into_inner();
        let version = file.get("version").ok_or(Fault(None, format!("it lacks the line `version = {VERSION}`")))?;
        match i64::deserialize(ValueDeserializer::from(with_integers(version.clone(), text)))? {
            VERSION => {}
            other => {
                return Err(Fault(Some(version.span()), format!("this program reads version {VERSION}, not {other}")));
            }
        }
        let mut changes = Changes::default();
        for (key, section) in &file {
            check_key(key, ["version", "enabled", "settings"])?;
            match (&**key.get_ref(), section.get_ref()) {
                ("version", _) => {}
                ("enabled", DeValue::Table(switches)) => {
                    for (name, value) in switches {
                        check_key(name, self.switches())?;
                        changes.switches.push((
                            name.get_ref().to_string(),
                            bool::deserialize(ValueDeserializer::from(value.clone()))?,
                        ));
                    }
                }
                (_, DeValue::Table(values)) => {
                    for (name, value) in values {
                        changes.values.push(self.read_value(name, value, text)?);
                    }
                }
                (key, _) => return Err(Fault(Some(section.span()), format!("`{key}` must be a table"))),
            }
        }
        Ok(changes)
    }

    fn read_value(
        &self,
        name: &Spanned<impl AsRef<str>>,
        value: &Parsed<'_>,
        text: &str,
    ) -> Result<(usize, Value), Fault> {
        let settings = self
            .resources
            .entries
            .iter()
            .enumerate()
            .filter_map(|(index, entry)| Some((index, &*entry.name, entry.codec?)));
        let position = check_key(name, settings.clone().map(|(_, name, _)| name))?;
        let (index, _, codec) = settings.clone().nth(position).expect("the name was found");
        // As it stands first, since a type that takes both kinds of number may tell them apart.
        let loaded = (codec.load)(value.clone()).or_else(|_| (codec.load)(with_integers(value.clone(), text)))?;
        check_against(value, (codec.save)(&*loaded).map_err(|cause| Fault(Some(value.span()), cause))?.as_ref())?;
        Ok((index, loaded))
    }
}

fn file_text(enabled: toml::Table, settings: toml::Table) -> String {
    let file = [("version", VERSION.into()), ("enabled", enabled.into()), ("settings", settings.into())];
    file.into_iter().map(|(key, value)| (key.to_owned(), value)).collect::<toml::Table>().to_string()
}

/// With each `3.0` as `3`. Serde takes an integer for a float, but not the other way round.
fn with_integers<'a>(mut value: Parsed<'a>, text: &'a str) -> Parsed<'a> {
    fn convert<'a>(value: &mut Parsed<'a>, text: &'a str) {
        let span = value.span();
        match value.get_mut() {
            DeValue::Table(table) => table.iter_mut().for_each(|(_, value)| convert(value, text)),
            DeValue::Array(values) => values.iter_mut().for_each(|value| convert(value, text)),
            number @ DeValue::Float(_) => {
                let digits = text[span].trim_end_matches('0').strip_suffix('.');
                if let Some(Ok(whole)) = digits.map(DeValue::parse) {
                    *number = whole.into_inner();
                }
            }
            _ => {}
        }
    }
    convert(&mut value, text);
    value
}

/// The place of `key` among the `known` ones.
fn check_key<'a>(key: &Spanned<impl AsRef<str>>, known: impl IntoIterator<Item = &'a str>) -> Result<usize, Fault> {
    let (name, known) = (key.get_ref().as_ref(), Vec::from_iter(known));
    let unknown =
        || Fault(Some(key.span()), format!("unknown key {name:?}{}", Nearest::to(name, known.iter().copied())));
    known.iter().position(|known| *known == name).ok_or_else(unknown)
}

/// Finds numbers out of range, and the keys that serde passed over: those that are not in what the
/// loaded value saves as.
fn check_against(given: &Parsed<'_>, saved: Option<&toml::Value>) -> Result<(), Fault> {
    match given.get_ref() {
        DeValue::Table(table) => table.iter().try_for_each(|(key, value)| {
            let saved = saved.and_then(toml::Value::as_table);
            if let Some(saved) = saved.filter(|saved| !saved.contains_key(&**key.get_ref())) {
                check_key(key, saved.keys().map(String::as_str))?;
            }
            check_against(value, saved.and_then(|saved| saved.get(&**key.get_ref())))
        }),
        DeValue::Array(values) => (0..)
            .zip(values.iter())
            .try_for_each(|(index, value)| check_against(value, saved.and_then(|saved| saved.get::<usize>(index)))),
        _ => match saved {
            Some(&toml::Value::Float(number)) if !in_range(&[number as f32]) => {
                Err(Fault(Some(given.span()), format!("{number} is not a number between -1e15 and 1e15")))
            }
            _ => Ok(()),
        },
    }
}
