//! Runs a program under the Vulkan validation layers, with their synchronisation checks.

use std::path::{Path, PathBuf};
use std::process::Command;

const SYNCHRONISATION: &str = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION";

/// The layers' log.
pub(crate) struct Validation(PathBuf);

impl Validation {
    pub(crate) fn of(name: &str, command: &mut Command) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("validation").join(name.replace(' ', "-"));
        _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
        let (log, settings) = (folder.join("log.txt"), folder.join("vk_layer_settings.txt"));
        let lines = [
            "debug_action = VK_DBG_LAYER_ACTION_LOG_MSG".into(),
            "report_flags = error,warn,info".into(),
            format!("log_filename = {}", log.display()),
            format!("enables = {SYNCHRONISATION}_EXT"),
        ];
        std::fs::write(&settings, lines.map(|line| format!("khronos_validation.{line}\n")).concat()).unwrap();
        // Left on, wgpu would take the messages itself, and hide some.
        command.env("WGPU_VALIDATION", "0").env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        // Debug information names WGSL as the source language, which older layers do not know.
        command.env("WGPU_DEBUG", "0").env("VK_LAYER_SETTINGS_PATH", settings);
        Self(log)
    }

    pub(crate) fn assert_clean(self) {
        let log = std::fs::read_to_string(&self.0).expect("the layers are missing: ./dev test installs them");
        assert!(log.contains(SYNCHRONISATION), "synchronisation was not checked: {log}");
        assert!(!log.contains("Validation Error") && !log.contains("Validation Warning"), "{log:.4000}");
    }
}
