//! The viewer in a window: loads in the background, and has the model's controls.

use std::any::Any;
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Context, Result};
use renderq::window::Window;
use renderq::window::winit::event::WindowEvent;
use renderq::*;

use crate::{Exhibit, Flags, studio};

const CROSS_FADE_SECONDS: f32 = 0.3;

enum News {
    Progress(f32),
    Read(Result<ModelData>),
}

pub(crate) struct Panel {
    flags: Flags,
    /// A pool of its own, so that no frame waits for a worker that is decoding an image.
    readers: rayon::ThreadPool,
    /// The flags of the file that is being read, and how far that is.
    reading: Option<(Flags, Receiver<News>, f32)>,
    exhibit: Option<Exhibit>,
    failure: Option<String>,
}

impl Panel {
    pub(crate) fn new(flags: Flags) -> Result<Self> {
        let readers = rayon::ThreadPoolBuilder::new().num_threads(flags.threads.map_or(0, usize::from)).build()?;
        let mut panel = Self { flags: flags.clone(), readers, reading: None, exhibit: None, failure: None };
        panel.read(flags);
        Ok(panel)
    }

    fn read(&mut self, flags: Flags) {
        let (sender, news) = channel();
        self.reading = Some((flags.clone(), news, 0.0));
        // Nobody listens once another file has been dropped.
        self.readers.spawn(move || {
            let data = flags.read(|done, total| _ = sender.send(News::Progress(done as f32 / total.max(1) as f32)));
            _ = sender.send(News::Read(data));
        });
    }

    fn take_news(&mut self, app: &mut App) -> Result<()> {
        while let Some((flags, news, progress)) = &mut self.reading
            && let Ok(news) = news.try_recv()
        {
            match news {
                News::Progress(share) => *progress = progress.max(share),
                News::Read(data) => {
                    let flags = flags.clone();
                    self.reading = None;
                    let exhibit =
                        data.and_then(|data| Exhibit::new(app, &data, &flags)).with_context(|| flags.name())?;
                    self.present(app, exhibit, flags)?;
                }
            }
        }
        Ok(())
    }

    fn present(&mut self, app: &mut App, exhibit: Exhibit, flags: Flags) -> Result<()> {
        let (primitives, triangles) = exhibit.counts(app)?;
        let title = format!("{}: {primitives} primitives, {triangles} triangles", flags.name());
        app.plugin::<Window>()?.winit().set_title(&title);
        (self.flags, self.failure) = (flags, None);
        self.exhibit.replace(exhibit).map_or(Ok(()), |old| old.remove(app))
    }

    fn show(&mut self, ui: &mut egui::Ui, app: &mut App) -> Result<()> {
        if let Some((flags, _, progress)) = &self.reading {
            ui.add(egui::ProgressBar::new(*progress).text(flags.name()).desired_width(240.0));
        }
        self.failure.iter().for_each(|failure| _ = ui.colored_label(ui.visuals().error_fg_color, failure));
        let Some(exhibit) = &mut self.exhibit else { return Ok(()) };
        let model = exhibit.model.clone();
        let named =
            |kind: &str, (index, name): (usize, Option<&str>)| name.map_or(format!("{kind} {index}"), str::to_owned);
        for scene in model.scenes().enumerate().filter(|_| model.scenes().len() > 1) {
            if ui.radio_value(&mut exhibit.scene, scene.0, named("Scene", scene)).changed() {
                exhibit.show_scene(app, &self.flags)?;
            }
        }
        for camera in [None].into_iter().chain((0..model.camera_count()).map(Some)).filter(|_| model.camera_count() > 0)
        {
            let label = camera.map_or("Orbit".into(), |index| named("Camera", (index, None)));
            if ui.radio_value(&mut exhibit.camera, camera, label).changed() {
                exhibit.show_scene(app, &self.flags)?;
            }
        }
        let instance = app.world.instance_mut(exhibit.root)?;
        for (index, (name, duration)) in model.clips().enumerate() {
            let is_playing = instance.playbacks().next_back().is_some_and(|playback| playback.clip == Clip(index));
            if ui.selectable_label(is_playing, named("Animation", (index, name))).clicked() {
                instance.play(Playback { fade_in: CROSS_FADE_SECONDS, ..Playback::new(Clip(index)) })?;
            } else if let Some(playback) = instance.playbacks_mut().next_back().filter(|_| is_playing) {
                ui.add(egui::Slider::new(&mut playback.time, 0.0..=duration).show_value(false).text("time"));
                ui.add(egui::Slider::new(&mut playback.speed, 0.0..=2.0).text("speed"));
            }
        }
        ui.weak("Drop a file here. F1 inspects.");
        Ok(())
    }
}

impl Plugin for Panel {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Late]
    }

    fn set_up(&mut self, app: &mut App) -> Result<(), Failure> {
        studio::surround(app, &self.flags)
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        let mut result = self.take_news(app);
        if !self.flags.plain || self.reading.is_some() || self.failure.is_some() {
            let context = app.plugin::<Ui>()?.context().clone();
            let window = egui::Window::new("Model").anchor(egui::Align2::RIGHT_TOP, [-8.0, 8.0]).auto_sized();
            result =
                result.and(window.show(&context, |ui| self.show(ui, app)).and_then(|it| it.inner).unwrap_or(Ok(())));
        }
        match (result.map_err(|error| format!("{error:#}")), &self.exhibit) {
            (Ok(()), exhibit) => exhibit.iter().try_for_each(|exhibit| exhibit.follow_camera(app))?,
            // A dropped file that is bad leaves the last one on show.
            (Err(failure), Some(_)) => self.failure = Some(failure),
            (Err(failure), None) => return Err(Failure::msg(failure)),
        }
        Ok(())
    }

    fn event(&mut self, _: &mut App, event: &dyn Any) -> Result<(), Failure> {
        if let Some(WindowEvent::DroppedFile(file)) = event.downcast_ref() {
            self.read(Flags { file: file.clone(), camera: None, scene: None, time: None, ..self.flags.clone() });
        }
        Ok(())
    }
}
