//! Traces errors back to the file and line that the user wrote.
//!
//! Type errors are found in the linked text, which has lost its places. But the syntax tree that
//! it was printed from still has them, so a printed line is matched to its statement.

use std::error::Error;
use std::ops::Range;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use wesl::SourceMap;
use wesl::syntax::{CompoundStatement, GlobalDeclaration, ModulePath, Statement};

use super::link::{Program, root_path};
use crate::ShaderError;

pub(super) fn link_error(program: &Program<'_>, error: wesl::Error) -> ShaderError {
    let wesl::Diagnostic { error, detail } = wesl::Diagnostic::from(error);
    // wesl blames the module that lacks a name. If that is ours, the fault is where the name is used.
    if let wesl::Error::ImportError(wesl::ImportError::MissingDecl(lacking, name)) = &*error
        && program.module(lacking).is_some_and(|(module, _)| module.starts_with("renderq::"))
        && let Some((user, offset)) = program.paths().filter(|path| path != lacking).find_map(|path| {
            let offset = find_word(program.module(&path)?.1, name)?;
            Some((path, offset))
        })
    {
        return error_at(program, &user, Some(offset), error.to_string());
    }
    let offset = detail.span.map(|span| span.start);
    let module = detail.module_path.unwrap_or_else(root_path);
    error_at(program, &module, offset, error.to_string())
}

fn find_word(text: &str, word: &str) -> Option<usize> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let mut places = text.match_indices(word).map(|(start, _)| start);
    places.find(|&start| !text[..start].ends_with(is_letter) && !text[start + word.len()..].starts_with(is_letter))
}

pub(super) fn check(program: &Program<'_>, linked: &wesl::CompileResult) -> Result<(), ShaderError> {
    let declarations: Vec<_> =
        linked.syntax.global_declarations.iter().map(|node| (node, format!("{node}\n"))).collect();
    let directives = linked.syntax.global_directives.iter().map(|directive| format!("{directive}\n"));
    let text: String = directives.chain(declarations.iter().map(|(_, printed)| printed.clone())).collect();
    let Err((place, cause)) = validate(&text) else { return Ok(()) };

    let mut end = text.len();
    for (declaration, printed) in declarations.iter().rev() {
        end -= printed.len();
        let Some(offset) = place.as_ref().and_then(|place| place.start.checked_sub(end)) else { continue };
        let name = match declaration.node() {
            GlobalDeclaration::Function(function) => function.ident.to_string(),
            GlobalDeclaration::Struct(structure) => structure.ident.to_string(),
            GlobalDeclaration::Declaration(value) => value.ident.to_string(),
            GlobalDeclaration::TypeAlias(alias) => alias.ident.to_string(),
            _ => String::new(),
        };
        let module = linked
            .sourcemap
            .as_ref()
            .and_then(|map| map.get_decl(&name))
            .map_or_else(root_path, |(path, _)| path.clone());
        let statement = match declaration.node() {
            GlobalDeclaration::Function(function) => statement_at(&function.body, printed, offset),
            _ => None,
        };
        return Err(error_at(program, &module, statement.or(Some(declaration.span().start)), cause));
    }
    Err(error_at(program, &root_path(), None, cause))
}

/// What is wrong with plain WGSL, and where.
fn validate(text: &str) -> Result<(), (Option<Range<usize>>, String)> {
    let module = naga::front::wgsl::parse_str(text)
        .map_err(|error| (error.labels().find_map(|(span, _)| span.to_range()), error.message().to_owned()))?;
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).map(drop).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn Error), |&cause| cause.source());
        let innermost = error.spans().filter_map(|(span, _)| span.to_range()).min_by_key(Range::len);
        (innermost, causes.last().map(ToString::to_string).unwrap_or_default())
    })
}

/// Where in the source the statement begins that was printed at `offset`.
fn statement_at(body: &CompoundStatement, printed: &str, offset: usize) -> Option<usize> {
    let mut statements = Vec::new();
    list_statements(body, &mut statements);
    let mut statements = statements.into_iter().peekable();
    let line_end = printed[offset..].find('\n').map_or(printed.len(), |rest| offset + rest);
    let matches =
        printed[..line_end].lines().filter_map(|line| statements.next_if(|(first_line, _)| first_line == line.trim()));
    matches.last().map(|(_, start)| start)
}

/// Each statement's first printed line and its place in the source, in printed order.
fn list_statements(block: &CompoundStatement, list: &mut Vec<(String, usize)>) {
    for statement in &block.statements {
        list.extend(statement.to_string().lines().next().map(|line| (line.trim().to_owned(), statement.span().start)));
        let inner: Vec<_> = match statement.node() {
            Statement::Compound(block) => vec![block],
            Statement::If(choice) => std::iter::once(&choice.if_clause.body)
                .chain(choice.else_if_clauses.iter().map(|clause| &clause.body))
                .chain(choice.else_clause.iter().map(|clause| &clause.body))
                .collect(),
            Statement::Switch(switch) => switch.clauses.iter().map(|clause| &clause.body).collect(),
            Statement::Loop(repeat) => vec![&repeat.body],
            Statement::For(repeat) => vec![&repeat.body],
            Statement::While(repeat) => vec![&repeat.body],
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|block| list_statements(block, list));
    }
}

fn error_at(program: &Program<'_>, module: &ModulePath, offset: Option<usize>, cause: String) -> ShaderError {
    let (shader, text) = program.module(module).unwrap_or((program.root.name(), ""));
    let line = offset.and_then(|offset| crate::error::line_at(text, offset));
    // Some of naga's messages name expressions only by number.
    let quoted = line.and_then(|line| text.lines().nth(line as usize - 1)).map(|code| format!("\n    {}", code.trim()));
    ShaderError { shader: shader.into(), line, cause: cause + &quoted.unwrap_or_default() }
}
