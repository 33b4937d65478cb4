//! Turns the chosen nets into jobs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use tracelane_board::geometry::Sets;
use tracelane_board::{
    Board, ClassId, LayerId, LayerSet, NetId, Nm, PadId, PathMeasure, Point, Rect, Routing,
};
use tracelane_check::{Group, Thing};
use tracelane_circuit::{LinkKind, Priority, Role};
use tracelane_fill::Island;

use super::drops::Drops;
use super::scope::in_scope;
use super::site::merged;
use super::{Face, Job, JobKind, Site, Sizes, Terminal, drops, slices};
use crate::engine::JobId;
use crate::pcb::db::CopperDb;
use crate::pcb::pair_link::PairLink;
use crate::pcb::piece::Owner;
use crate::pcb::plan::survey::{Survey, group_with};
use crate::tuning::{
    COUNTED_VIA_FACTOR, MATCHED_VIA_SHARE, OFF_COURSE_SURCHARGE, OFF_POUR_SURCHARGE,
    SLICE_TERMINALS, SLICED_TERMINALS, STITCH_SHARE, SUPPLY_VIA_SHARE,
};
use crate::{Options, Strategy};

/// Makes the jobs of one attempt.
pub(crate) struct JobList<'a> {
    pub board: &'a Board,
    pub options: &'a Options,
    pub survey: &'a Survey,
    pub copper: &'a CopperDb<'a>,
}

impl JobList<'_> {
    /// First a job for each net of [`Survey::nets`], and then the jobs that take work off them.
    pub fn jobs(&self, pitch: Nm, narrow: bool) -> Vec<Job> {
        let Self { board, options, survey, .. } = *self;
        let (classes, bundles) = (equivalent_classes(board), self.bundles());
        let blank = |(id, &net): (usize, &NetId)| Job {
            id,
            kind: JobKind::Net,
            owner: Owner { net, class: classes[board.nets[net.index()].class.index()] },
            layers: board.all_layers() & board.class_of(net).layers,
            sizes: Sizes::of(board, options, net, narrow),
            terminals: Vec::new(),
            sites: Vec::new(),
            escape_lines: Vec::new(),
            weight: 1,
            is_poured: is_poured(board, net),
            is_paired: survey.pairs.iter().any(|pair| pair.contains(&net)),
            via_share: via_share(board, survey.circuit.role(net), net),
            priority: survey.circuit.priority(net),
            bundle: bundles.get(&net).copied(),
            home_layer: survey.home_layers[net.index()],
            own_planes: if survey.circuit.is_supply(net) {
                survey.planes.own(board, net)
            } else {
                LayerSet::NONE
            },
            off_course: self.off_course(net),
        };
        let mut jobs: Vec<Job> = survey.nets.iter().enumerate().map(blank).collect();
        let mut extra = self.pair_jobs(&jobs);
        let has_drops =
            survey.stitched.contains(&true) && options.pads.is_none() && options.region.is_none();
        let bare = has_drops.then(|| tracelane_check::groups(board, &Routing::default(), &[]));
        for job in &mut jobs {
            let (net, first_own) = (job.owner.net, extra.len());
            let mut groups = self.groups_left(net, &extra);
            let bare = bare.as_ref().filter(|_| survey.stitched[net.index()]);
            let mut drops =
                bare.map_or_else(Vec::new, |bare| self.find_drops(job, &bare[net.index()]));
            if !board.constraints.links.is_empty() && !job.is_paired {
                groups = self.split_prescribed(job, &groups, &mut extra);
            }
            groups = self.split_links(job, &groups, &mut drops, &mut extra);
            groups = self.split_drops(job, &groups, drops, &mut extra);
            self.widen(job, &groups, &mut extra[first_own..]);
            if groups.len() > SLICED_TERMINALS && !job.is_poured {
                groups = self.split_slices(job, &groups, &mut extra);
            }
            job.set_terminals(board, self.copper, &groups, &survey.trusted);
        }
        jobs.extend(extra);
        for (id, job) in jobs.iter_mut().enumerate() {
            let extent = job.extent();
            let span = ((extent.width() + extent.height()) / pitch) as f64;
            job.id = id;
            job.weight = 1 + match &job.kind {
                JobKind::Pair(link) => 8 * link.length() as u64 / pitch as u64,
                JobKind::Drops(_) => 4 * job.terminals.len() as u64,
                _ if job.terminals.len() < 2 => 0,
                _ => (span * (job.terminals.len() as f64).sqrt()) as u64,
            };
        }
        jobs
    }

    fn off_course(&self, net: NetId) -> f32 {
        let Self { board, options, survey, .. } = *self;
        if options.courses.iter().any(|course| course.nets.contains(&net))
            || survey.routed_halves.contains_key(&net)
        {
            OFF_COURSE_SURCHARGE
        } else if survey.pierced.iter().any(|&pour| board.pours[pour].net == Some(net)) {
            OFF_POUR_SURCHARGE
        } else {
            0.0
        }
    }

    /// The number of each net's bundle: its bus, the gate that it drives, or its pair.
    fn bundles(&self) -> FxHashMap<NetId, usize> {
        let buses = self.survey.buses.iter().enumerate();
        let mut bundles: FxHashMap<NetId, usize> = buses
            .flat_map(|(number, bus)| bus.members.iter().map(move |(net, _)| (*net, number)))
            .collect();
        for link in &self.survey.links {
            if let (LinkKind::GateReturn(drive), Some(number)) =
                (&link.kind, self.bundle_of_link(link))
            {
                bundles.extend(drive.iter().map(|&net| (net, number)));
            }
        }
        let first = self.survey.buses.len() + self.board.parts.len();
        let pairs = self.survey.pairs.iter().zip(first..).filter(|(pair, _)| {
            pair.iter().all(|net| !self.survey.routed_halves.contains_key(net))
        });
        bundles.extend(pairs.flat_map(|(pair, number)| pair.map(|net| (net, number))));
        bundles
    }

    /// Gives a supply's own job the widths of a trunk between `groups`, and its `others` those of twigs.
    fn widen(&self, job: &mut Job, groups: &[Group], others: &mut [Job]) {
        let Self { board, options, survey, .. } = *self;
        let net = job.owner.net;
        let is_wide = survey.circuit.is_supply(net) || survey.circuit.role(net) == Role::Gate;
        let supply = survey.supplies[net.index()].as_ref().filter(|_| groups.len() > 1);
        let loaded_length = supply.map_or(0.0, |supply| supply.loaded_length(board, groups));
        job.sizes.widen(board, options, net, is_wide.then_some(loaded_length));
        // A tap carries next to no current.
        for other in others
            .iter_mut()
            .filter(|other| other.bundle.is_none() || survey.circuit.role(net) == Role::Switch)
        {
            other.sizes.widen(board, options, net, is_wide.then_some(0.0));
        }
    }

    /// `job`, which is a net's own, with the terminals that the pairs among `jobs` now leave it.
    pub fn refreshed(&self, job: &Job, jobs: &[Job]) -> Job {
        let mut job = job.clone();
        job.set_terminals(
            self.board,
            self.copper,
            &self.groups_left(job.owner.net, jobs),
            &self.survey.trusted,
        );
        job
    }

    /// `job`, with the terminals that the `groups` of another fill and the pairs among `jobs` make.
    pub fn refilled(
        &self,
        job: &Job,
        jobs: &[Job],
        groups: &[Group],
        islands: &[Arc<Island>],
    ) -> Job {
        let mut job = job.clone();
        job.set_terminals(
            self.board,
            self.copper,
            &self.joined_by_pairs(job.owner.net, groups, jobs),
            islands,
        );
        job
    }

    /// The job `id`, which joins a net's pad, or its fan-out, to the `tip` of a pair's wire.
    pub fn lead(
        &self,
        jobs: &[Job],
        id: JobId,
        (net, pad): (NetId, PadId),
        (tip, layer): (Point, LayerId),
    ) -> Job {
        let net_job = &jobs[self.survey.nets.partition_point(|&other| other < net)];
        let mut job = Job { id, kind: JobKind::Slice, weight: 1, ..net_job.clone() };
        let groups = &self.survey.trusted_groups[net.index()];
        let own = group_with(groups, pad).map(|index| &groups[index]);
        let is_fan_out = |member: &Thing| !matches!(member, Thing::Island(_));
        let members = own.into_iter().flat_map(|own| &own.members).copied().filter(is_fan_out);
        let group = Group { pads: vec![pad], members: members.collect() };
        job.set_terminals(self.board, self.copper, &[group], &[]);
        job.terminals.push(Terminal::Stray);
        job.sites.push(Site {
            thing: Thing::Pad(pad),
            terminal: 1,
            layers: LayerSet::only(layer),
            bounds: Rect::at(tip),
            face: Face::Line(tip, tip),
        });
        job
    }

    /// How many of the net's connections the run was asked to make.
    pub fn connections_in_scope(&self, net: NetId) -> usize {
        let groups = in_scope(self.board, self.options, self.survey.groups[net.index()].clone());
        groups.iter().filter(|group| !group.pads.is_empty()).count().saturating_sub(1)
    }

    /// The groups of `net`, as joined by the pairs among `jobs`.
    fn groups_left(&self, net: NetId, jobs: &[Job]) -> Vec<Group> {
        self.joined_by_pairs(net, &self.survey.trusted_groups[net.index()], jobs)
    }

    fn joined_by_pairs(&self, net: NetId, groups: &[Group], jobs: &[Job]) -> Vec<Group> {
        let groups = in_scope(self.board, self.options, groups.to_vec());
        if !self.survey.pairs.iter().any(|pair| pair.contains(&net)) {
            return groups;
        }
        let joins = jobs.iter().filter_map(|job| {
            let JobKind::Pair(link) = &job.kind else { return None };
            let [a, b] = link.pads_of(net)?;
            Some([group_with(&groups, a)?, group_with(&groups, b)?])
        });
        merged(&groups, joins)
    }

    fn pair_jobs(&self, net_jobs: &[Job]) -> Vec<Job> {
        let mut jobs = Vec::new();
        for nets in &self.survey.pairs {
            let [Some(positive), Some(negative)] = nets.map(|net| self.survey.job_of(net)) else {
                continue;
            };
            let halves = [&net_jobs[positive], &net_jobs[negative]];
            let groups = nets.map(|net| self.groups_left(net, &[]));
            for link in PairLink::all(self.board, halves.map(|job| job.owner), &groups) {
                let layers = halves[0].layers & halves[1].layers;
                jobs.push(Job {
                    kind: JobKind::Pair(Arc::new(link)),
                    layers,
                    bundle: None,
                    ..halves[0].clone()
                });
            }
        }
        jobs
    }

    /// The pads among the net's `bare` groups that lie over one of its pours.
    fn find_drops(&self, net_job: &Job, bare: &[Group]) -> Vec<Drops> {
        let Self { board, survey, .. } = *self;
        let Some(&via) =
            net_job.sizes.vias.first().filter(|_| self.options.strategy == Strategy::Negotiate)
        else {
            return Vec::new();
        };
        let in_reach = |&index: &u32| {
            let island = &survey.trusted[index as usize];
            island.net == net_job.owner.net
                && board.rules.via_style(via).layers.contains(island.layer)
        };
        let candidates: Vec<u32> = (0..survey.trusted.len() as u32).filter(in_reach).collect();
        drops::find(board, bare, &survey.trusted, &candidates, survey.planes.reference)
    }

    /// Adds the jobs that drop the net's pads to its pours, and returns `groups` as they leave them.
    fn split_drops(
        &self,
        net_job: &Job,
        groups: &[Group],
        all: Vec<Drops>,
        jobs: &mut Vec<Job>,
    ) -> Vec<Group> {
        let Self { board, survey, copper, .. } = *self;
        if all.is_empty() {
            return groups.to_vec();
        }
        let mut holders = FxHashMap::default();
        for (index, group) in groups.iter().enumerate() {
            holders.extend(
                group
                    .pads
                    .iter()
                    .map(|&pad| Thing::Pad(pad))
                    .chain(group.members.iter().copied())
                    .map(|thing| (thing, index)),
            );
        }
        let mut joins = Vec::new();
        for mut drops in all.into_iter().filter(|drops| !drops.pads.is_empty()) {
            let pour = Thing::Island(drops.island);
            joins.extend(
                drops
                    .pads
                    .iter()
                    .map(|group| [holders[&pour], holders[&Thing::Pad(group.pads[0])]]),
            );
            drops.pads.push(Group { pads: Vec::new(), members: vec![pour] });
            let (priority, own_planes) = (Priority::Normal.min(net_job.priority), LayerSet::NONE);
            let mut job =
                Job { kind: JobKind::Drops(Vec::new()), priority, own_planes, ..net_job.clone() };
            job.set_terminals(board, copper, &drops.pads, &survey.trusted);
            job.kind = JobKind::Drops(drops::thermal_arrays(board, copper, &job));
            jobs.push(job);
        }
        merged(groups, joins)
    }

    /// Adds a job for each link that the input prescribes, and returns `groups` as they leave them.
    fn split_prescribed(&self, net_job: &Job, groups: &[Group], jobs: &mut Vec<Job>) -> Vec<Group> {
        let Self { board, survey, copper, .. } = *self;
        let own = |link: &&[PadId; 2]| board.pads[link[0].index()].net == Some(net_job.owner.net);
        let (mut sets, mut joins) = (Sets::new(groups.len()), Vec::new());
        for link in board.constraints.links.iter().filter(own) {
            let [Some(a), Some(b)] = link.map(|pad| group_with(groups, pad)) else { continue };
            if sets.join(a, b) {
                let ends = [groups[a].clone(), groups[b].clone()];
                let mut job = Job { kind: JobKind::Slice, ..net_job.clone() };
                job.set_terminals(board, copper, &ends, &survey.trusted);
                jobs.push(job);
                joins.push([a, b]);
            }
        }
        merged(groups, joins)
    }

    /// Adds the jobs that join the pads of a large net, and returns `groups` as they leave them.
    fn split_slices(&self, net_job: &Job, groups: &[Group], jobs: &mut Vec<Job>) -> Vec<Group> {
        let with_pads: Vec<usize> =
            (0..groups.len()).filter(|&index| !groups[index].pads.is_empty()).collect();
        let centres: Vec<Point> = with_pads
            .iter()
            .map(|&index| self.board.pads[groups[index].pads[0].index()].centre)
            .collect();
        for slice in slices::subtrees(&centres, SLICE_TERMINALS) {
            let own: Vec<Group> =
                slice.iter().map(|&index| groups[with_pads[index]].clone()).collect();
            let mut job = Job { kind: JobKind::Slice, ..net_job.clone() };
            job.set_terminals(self.board, self.copper, &own, &self.survey.trusted);
            jobs.push(job);
        }
        merged(groups, with_pads.windows(2).map(|two| [two[0], two[1]]))
    }
}

fn is_poured(board: &Board, net: NetId) -> bool {
    board.pours.iter().any(|pour| pour.net == Some(net))
}

fn via_share(board: &Board, role: Role, net: NetId) -> f64 {
    let is_bound = |measure: PathMeasure| {
        let mut limiting = board
            .constraints
            .paths
            .iter()
            .filter(|rule| rule.measure == measure && rule.limits.max.is_some());
        limiting.any(|rule| rule.paths.iter().any(|path| path.net == net))
    };
    if is_poured(board, net) {
        STITCH_SHARE
    } else if is_bound(PathMeasure::ViaCount) || matches!(role, Role::Crystal | Role::Switch) {
        COUNTED_VIA_FACTOR
    } else if is_bound(PathMeasure::Skew) || is_bound(PathMeasure::Length) || role == Role::Pair {
        MATCHED_VIA_SHARE
    } else if role != Role::Signal {
        SUPPLY_VIA_SHARE
    } else {
        1.0
    }
}

/// For each class, the first one with the same rules.
fn equivalent_classes(board: &Board) -> Vec<ClassId> {
    let mut first = FxHashMap::default();
    let classes = board.rules.classes.iter().zip(board.rules.named_classes()).zip(0..);
    classes
        .map(|((class, named), id)| {
            let unnamed = tracelane_board::NetClass { name: String::new(), ..class.clone() };
            if named { ClassId(id) } else { *first.entry(unnamed).or_insert(ClassId(id)) }
        })
        .collect()
}
