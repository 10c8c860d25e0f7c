//! `filecell tenant`

use crate::options::Options;
use crate::{audit, print, signals, table};
use anyhow::{Context, anyhow, bail, ensure};
use filecell_fs::{DenyPatterns, Root, ambient};
use filecell_host::effects::{HistoryFolder, outbox_entries};
use filecell_host::reply::envelope;
use filecell_host::state::ERASED_TENANTS;
use filecell_host::workspace::{TENANT_PREFIX, check_tenant_name, erased_at};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

/// What is stored of one tenant.
#[derive(Default, Serialize)]
struct Tenant {
    name: String,
    folder_bytes: u64,
    history_bytes: u64,
    outbox_entries: u64,
    outbox_bytes: u64,
    /// The time of its last record.
    last_used: Option<String>,
    erased: Option<String>,
}

/// The tenants' root and the state folder.
fn folders(options: &Options) -> anyhow::Result<(&Path, &Path)> {
    let file = &options.config.file;
    let both = file.tenants.as_ref().zip(file.state.as_deref());
    let (tenants, state) = both.context("this needs a --config that has [tenants] and state")?;
    Ok((&tenants.root, state))
}

fn bare_name(name: &str) -> anyhow::Result<&str> {
    let name = name.strip_prefix(TENANT_PREFIX).unwrap_or(name);
    check_tenant_name(name)?;
    Ok(name)
}

/// The tenant that `--workspace` names.
fn narrowed(options: &Options) -> anyhow::Result<Option<String>> {
    let argument = options
        .flags
        .workspace
        .as_deref()
        .map(Path::to_string_lossy);
    argument
        .map(|name| Ok(bare_name(&name)?.into()))
        .transpose()
}

/// Every tenant of which anything is left, or only this one, which must be known.
fn survey(options: &Options, only: Option<&str>) -> anyhow::Result<Vec<Tenant>> {
    let (root, state) = folders(options)?;
    let unreadable = || format!("cannot read the state in {state:?}");
    let mut tenants = BTreeMap::<String, Tenant>::new();
    let mut update = |workspace: &str, change: &dyn Fn(&mut Tenant)| {
        if let Some(name) = workspace.strip_prefix(TENANT_PREFIX)
            && only.is_none_or(|only| only == name)
            && check_tenant_name(name).is_ok()
        {
            change(tenants.entry(name.into()).or_default());
        }
    };
    let erased = ambient::names_in(&state.join(ERASED_TENANTS)).with_context(unreadable)?;
    for name in options.tenants_with_folders()?.iter().chain(&erased) {
        update(&format!("{TENANT_PREFIX}{name}"), &|_| {});
    }
    for history in HistoryFolder::all_in(state).with_context(unreadable)? {
        update(
            &String::from_utf8_lossy(&history.key().unwrap_or_default()),
            &|_| {},
        );
    }
    for entry in outbox_entries(state).with_context(unreadable)? {
        update(&entry.workspace, &|tenant| {
            tenant.outbox_entries += 1;
            tenant.outbox_bytes += entry.attachment.receipt.bytes;
        });
    }
    audit::for_each_record(state, |record| {
        if record["tool"] != "erase" {
            let time = record["time"].as_str().map(String::from);
            update(
                record["workspace"].as_str().unwrap_or_default(),
                &|tenant| tenant.last_used.clone_from(&time),
            );
        }
    })?;
    if let Some(name) = only.filter(|_| tenants.is_empty()) {
        bail!("there is no tenant {name:?}; `filecell tenant list` shows them");
    }
    let measure = |(name, tenant): (String, Tenant)| {
        let history = HistoryFolder::new(state, format!("{TENANT_PREFIX}{name}").as_bytes());
        let erased = erased_at(state, &name).with_context(unreadable)?;
        Ok(Tenant {
            folder_bytes: size_of(&root.join(&name))?,
            history_bytes: size_of(history.path())?,
            erased: erased.map(|time| humantime::format_rfc3339_micros(time).to_string()),
            name,
            ..tenant
        })
    };
    tenants.into_iter().map(measure).collect()
}

fn size_of(folder: &Path) -> anyhow::Result<u64> {
    match Root::open_ambient(folder, DenyPatterns::none().into(), &[]) {
        Ok(root) => root
            .size()
            .map_err(|error| anyhow!("cannot measure {folder:?}: {error:?}")),
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(0)
        }
        Err(error) => Err(error).with_context(|| format!("cannot measure {folder:?}")),
    }
}

pub(crate) fn list(options: &Options) -> anyhow::Result<()> {
    let tenants = survey(options, narrowed(options)?.as_deref())?;
    if options.flags.json {
        return Ok(tenants.iter().try_for_each(print::json)?);
    }
    let time = |time: Option<String>| time.map_or("-".into(), |time| table::time(&time));
    let rows = Vec::from_iter(tenants.into_iter().map(|tenant| {
        let outbox = format!(
            "{} in {}",
            table::size(tenant.outbox_bytes),
            tenant.outbox_entries
        );
        let [folder, history] = [tenant.folder_bytes, tenant.history_bytes].map(table::size);
        [
            tenant.name,
            folder,
            history,
            outbox,
            time(tenant.last_used),
            time(tenant.erased),
        ]
    }));
    Ok(table::print(
        [
            "TENANT",
            "FILES",
            "HISTORY",
            "OUTBOX",
            "LAST USED (UTC)",
            "ERASED",
        ],
        &rows,
    )?)
}

pub(crate) async fn erase(
    options: &Options,
    name: &str,
    is_confirmed: bool,
    by: &str,
) -> anyhow::Result<bool> {
    let ((root, state), name) = (folders(options)?, bare_name(name)?);
    ensure!(
        narrowed(options)?.is_none_or(|other| other == name),
        "--workspace names another tenant than {name:?}"
    );
    let tenant = survey(options, Some(name))?.remove(0);
    let folder = root.join(name);
    ensure!(
        !folder.is_symlink(),
        "{folder:?} is a link, so the files are somewhere else; remove them and the link, and run this again"
    );
    let stored = format!(
        "its files ({}) with their kept text, its history ({}) and its queued attachments ({})",
        table::size(tenant.folder_bytes),
        table::size(tenant.history_bytes),
        tenant.outbox_entries
    );
    ensure!(
        is_confirmed,
        "erasing {name:?} removes {stored} for good; add --yes to go ahead"
    );

    let host = options.host_for_operator().await?;
    let place = options.place(&PathBuf::from(format!("{TENANT_PREFIX}{name}")))?;
    let workspace = options.open_place(&host, &place)?;
    let outcome = signals::run_to_shutdown(&host, workspace.erase(by, name, state)).await?;
    let is_done = outcome.is_ok();
    match outcome {
        _ if options.flags.json => print::json(&envelope(
            &outcome.map(|()| json!({ "removed": tenant, "log_kept": true })),
        ))?,
        Ok(()) => print::line(format!(
            "Erased {name:?}: {stored}. Its tokens are refused, unless their iat is later than now.\n\
             The audit log stays. It has the tenant's callers, file names and arguments, and now this erasure."
        ))?,
        Err(error) => {
            print::diagnostic(&format!("{} Mend that, and run this again.", error.message))
        }
    }
    Ok(is_done)
}
