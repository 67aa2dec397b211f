//! Changes views and recipes, and records frames, which are submitted at once, later or never.

use super::Run;
use super::dice::REACH;
use super::reference::AMPLE_BUDGET;
use crate::stage::*;

/// A frame that has been recorded.
pub(super) struct Unsubmitted {
    commands: Vec<wgpu::CommandBuffer>,
    views: Vec<View>,
    /// What their targets must show, if that is to be compared.
    pictures: Vec<Picture>,
    /// How many pixels of each may differ.
    leeway: usize,
}

impl Run {
    fn any_target(&mut self) -> Target {
        let [width, height] = [(); 2].map(|()| self.dice.rng.u32(24..72));
        Target::offscreen(&self.workshop.gpu.device, width, height).unwrap()
    }

    /// It sees nearly everything, so that its lists are as long as they can be.
    pub(super) fn overview(&mut self) -> View {
        let camera = Camera { transform: at(0.0, 0.0, 3.5 * REACH), projection: Projection::default() };
        let mut view = View::new(camera, self.any_target());
        (view.occlusion, view.detail.hysteresis, view.detail.scale) = (false, 0.0, 2.0);
        view
    }

    fn any_view(&mut self) -> View {
        if self.dice.one_in(4) {
            return self.overview();
        }

        let (target, dice) = (self.any_target(), &mut self.dice);
        let mut view = View::new(dice.camera(), target);
        view.layers = if dice.one_in(3) { dice.layers() } else { Layers::ALL };
        (view.sees_casters, view.occlusion) = (dice.one_in(6), dice.one_in(3));
        view.detail = Detail {
            draw_distance: dice.among(&[f32::INFINITY, f32::INFINITY, f32::INFINITY, 16.0]),
            smallest_size: dice.among(&[0.0, 0.0, 0.0, 0.1]),
            scale: dice.among(&[1.0, 1.0, 0.5, 2.0]),
            // A scene that is built afresh remembers no levels.
            hysteresis: if self.plan.takes_pictures { 0.0 } else { dice.among(&[0.0, 0.1]) },
        };
        view
    }

    pub(super) fn change_views(&mut self) {
        let (chosen, new) = (self.dice.rng.usize(..self.views.len()), self.any_view());
        let view = &mut self.views[chosen];
        match self.dice.rng.u8(..8) {
            0..2 => view.camera = new.camera,
            2 => view.camera.transform *= Affine3A::from_rotation_y(self.dice.between(-0.1, 0.1)),
            3..5 => view.target = new.target,
            5..7 => *view = new,
            _ if self.views.len() == 1 => self.views.push(new),
            _ => _ = self.views.remove(chosen),
        }
        let views = Vec::from_iter(self.views.iter().map(|it| (it.camera, it.target.size(), it.layers, it.detail)));
        self.journal.note(format!("views {views:?}"));
    }

    pub(super) fn change_recipe(&mut self) {
        let settings = &mut self.process.settings;
        (settings.multi_draw, settings.draws_per_worker) = (self.dice.rng.bool(), self.dice.among(&[1, 16, 2048]));
        let mut names = self.process.recipe.switches();
        names.extend(["depth-first", "depth-first", "transparent", "motion blur"]);
        let name = self.dice.among(&names).to_owned();
        if self.dice.one_in(4) {
            self.is_deferred ^= true;
            self.journal.note(format!("deferred: {}", self.is_deferred));
            for process in [&mut self.process, &mut self.fresh_process] {
                process.recipe = if self.is_deferred { Recipe::deferred() } else { Recipe::forward() };
            }
        } else {
            self.switch(&name, !self.is_on(&name));
        }
        if self.dice.rng.bool() {
            assert_eq!(self.process.bake().is_err(), self.lacks_depth());
        }
    }

    /// As after a loss, with the frames that were recorded for the old one.
    pub(super) fn change_device(&mut self) {
        self.journal.note("change the device".into());
        // Queued edits may make things on the old one.
        self.commit();
        self.unsubmitted.clear();
        let gpu = self.workshop.gpu.reopen().unwrap();
        let recovery = self.scene.recover(&gpu.device, &gpu.queue).unwrap();
        [&mut self.process, &mut self.fresh_process].into_iter().for_each(|it| it.recover(&recovery));
        self.views.iter_mut().for_each(|view| view.target = Target::new(&recovery.view(view.target.view())));
        self.workshop.move_to(gpu, &recovery);
    }

    fn switch(&mut self, name: &str, is_on: bool) {
        self.journal.note(format!("{name}: {is_on}"));
        for process in [&mut self.process, &mut self.fresh_process] {
            process.recipe.set_enabled(name, is_on).unwrap();
        }
    }

    pub(super) fn is_on(&self, name: &str) -> bool {
        self.process.recipe.is_enabled(name).unwrap()
    }

    /// Whether the recipe cannot be baked, since a pass reads depth before any has written it.
    fn lacks_depth(&self) -> bool {
        !self.is_deferred && self.is_on("ambient occlusion") && !self.is_on("depth-first")
    }

    /// Their cameras follow the origin as it is now, so those of a frame lag behind a queued shift.
    fn placed_views(&self) -> Vec<View> {
        let mut views = self.views.clone();
        for view in &mut views {
            view.camera.transform = Affine3A::from_translation(-self.reference.origin) * view.camera.transform;
        }
        views
    }

    pub(super) fn frame(&mut self) {
        let fate = self.dice.rng.u8(..10);
        self.journal.note(format!("frame, of fate {fate}"));
        if self.lacks_depth() {
            self.fail_frame(self.placed_views(), |error| matches!(error, FrameError::Bake(_)));
            self.switch("depth-first", true);
        } else if fate == 0 {
            let mut views = self.placed_views();
            views[0].camera.transform = scaled(0.0, 0.0, 0.0);
            return self.fail_frame(views, |error| matches!(error, FrameError::View { view: 0, .. }));
        }
        let mut is_complete = self.record();
        // Otherwise the next edits meet uploads that are under way.
        while !is_complete && !self.dice.one_in(4) {
            is_complete = self.record();
        }
        if is_complete && self.plan.takes_pictures && !self.dice.one_in(4) {
            self.expect_pictures();
        }
        match fate {
            1..3 => self.drop_frame(),
            3..5 => {}
            _ => self.submit(),
        }
    }

    fn fail_frame(&mut self, views: Vec<View>, is_expected: fn(&FrameError) -> bool) {
        let error = self.process.render(&mut self.scene, &views).err();
        assert!(error.as_ref().is_some_and(is_expected), "{error:?}");
        self.follow_commit(&self.process.stats().commit.clone());
        self.has_lost_uploads = true;
    }

    /// Returns whether all data had arrived, without which the reference cannot tell what is drawn.
    fn record(&mut self) -> bool {
        let (fence, views) = (self.fence(), self.placed_views());
        let commands = self.process.record(&mut self.scene, &views).unwrap().collect();
        self.unsubmitted.push(Unsubmitted { commands, views: views.clone(), pictures: Vec::new(), leeway: 0 });
        self.follow_commit(&self.process.stats().commit.clone());
        self.compare_contents();
        self.journal.orders.push(self.order_hash());
        self.note_parallel_work();

        let Self { scene, reference, .. } = &*self;
        let is_complete = reference.geometries.live.keys().all(|&it| scene.is_resident(it))
            && reference.textures.live.keys().all(|&it| scene.is_resident(it))
            && reference.objects.live.keys().all(|&it| scene.is_resident(it));
        let may_lag = self.has_lost_uploads || reference.upload_budget < AMPLE_BUDGET;
        assert!(is_complete || !fence.is_passed(), "a fence was passed too soon");
        assert!(fence.is_passed() || may_lag, "nothing should hold a fence up");
        self.has_lost_uploads = false;
        if is_complete {
            self.compare_lists(&views);
            self.journal.tally.compared_frames += 1;
        }
        is_complete
    }

    fn note_parallel_work(&mut self) {
        let (queues, tally) = (self.process.queues(0), &mut self.journal.tally);
        let pairs = |step| queues.iter().map(move |queue| queue.pair_count(step));
        tally.most_queues = tally.most_queues.max(pairs(RenderingStep::Opaque).filter(|&count| count > 0).count());
        tally.most_opaque = tally.most_opaque.max(pairs(RenderingStep::Opaque).sum());
        tally.most_blended = tally.most_blended.max(pairs(RenderingStep::Transparent).sum());
    }

    fn expect_pictures(&mut self) {
        // What goes by earlier frames gets one in which nothing has changed.
        if self.is_on("motion blur") || self.is_on("auto exposure") {
            self.record();
            [&mut self.process, &mut self.fresh_process].into_iter().for_each(|it| it.send_event(&CameraCut));
            self.record();
        }
        // A scene that is built afresh rounds differently, which can tip one of FXAA's choices.
        let leeway = if self.is_on("fxaa") { 2 } else { 0 };
        let (gpu, frame) = (&self.workshop.gpu, self.unsubmitted.last_mut().unwrap());
        frame.leeway = leeway;
        let mut views = frame.views.clone();
        // Neither the fresh scene nor a later frame may draw over what is to be compared.
        for view in views.iter_mut().chain(&mut self.views) {
            view.target = Target::offscreen(&gpu.device, view.target.size().x, view.target.size().y).unwrap();
        }
        self.fresh_process.render(&mut self.reference.build(&self.workshop).unwrap(), &views).unwrap();
        frame.pictures = views.iter().map(|view| Picture::read(&gpu.device, &view.target).unwrap()).collect();
    }

    fn drop_frame(&mut self) {
        let dropped = self.dice.rng.usize(..self.unsubmitted.len());
        self.journal.note(format!("drop frame {dropped} of {}", self.unsubmitted.len()));
        self.unsubmitted.remove(dropped);
        // They were recorded in the belief that it would arrive.
        self.unsubmitted[dropped..].iter_mut().for_each(|later| later.pictures.clear());
        self.has_lost_uploads = true;
    }

    pub(super) fn submit(&mut self) {
        let (gpu, mut frames) = (&self.workshop.gpu, std::mem::take(&mut self.unsubmitted));
        gpu.queue.submit(frames.iter_mut().flat_map(|frame| std::mem::take(&mut frame.commands)));
        // So that what the scene frees, and when, does not depend on the device's speed.
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        for (view, expected, leeway) in frames
            .iter()
            .flat_map(|it| it.views.iter().zip(&it.pictures).map(|(view, picture)| (view, picture, it.leeway)))
        {
            let found = Picture::read(&gpu.device, &view.target).unwrap();
            let differences = found.differences(expected);
            if differences > leeway {
                let folder = folder("model");
                found.save(folder.join("edited.png")).and(expected.save(folder.join("afresh.png"))).unwrap();
                panic!("{differences} pixels differ from those of a scene built afresh: see {}", folder.display());
            }
            self.journal.tally.pictures += 1;
            self.journal.tally.covered_pixels += found.coverage();
        }
    }
}
