//! Every tuning constant of the engine and the board router, each with its reason.

/// How many of `jobs` nets search the same frozen fabric. Larger batches keep more threads busy,
/// but their nets cannot see each other's new routes.
pub(crate) fn least_batch(jobs: usize) -> usize {
    (jobs / knob!("BDIV", 8) as usize).clamp(knob!("BMIN", 2) as usize, 256)
}

use tracelane_board::{MM, Nm, UM};

use crate::engine::Terms;
use crate::pcb::{Manners, Plan, Regime};
use crate::{Axis, Effort};

macro_rules! knob {
    ($name:literal, $default:expr) => {{
        static VALUE: std::sync::LazyLock<f64> = std::sync::LazyLock::new(|| {
            std::env::var($name).ok().and_then(|v| v.parse().ok()).unwrap_or($default as f64)
        });
        *VALUE
    }};
}
pub(crate) use knob;
pub(crate) static SIM: std::sync::Mutex<[f64; 3]> = std::sync::Mutex::new([0.0; 3]); //DBG

pub(crate) const NODES_PER_TRACK: Nm = 2;
pub(crate) const PITCH_SPARE: Nm = 200;
pub(crate) const PITCH_RANGE: (Nm, Nm) = (10 * UM, 450 * UM);
pub(crate) const FINEST_LEVEL: u8 = 3;
pub(crate) const HOME_LEVEL: u8 = 1;
pub(crate) const MOST_BINS: usize = 1 << 20;
pub(crate) const MOST_SHARED_TILES: usize = 1 << 16;
pub(crate) const MOST_OWN_TILES: usize = 1 << 13;
pub(crate) const VIA_TO_OWN_PAD: Nm = 100 * UM;
pub(crate) const TRACK_NUDGE: f64 = 0.55;
pub(crate) const VIA_NUDGE: f64 = 0.72;
pub(crate) const NUDGE_MARGIN: f64 = 1.0 / 16.0;
pub(crate) const STUB_REACH: f64 = 0.8;
pub(crate) const UNITS_PER_PITCH: f64 = 64.0;
pub(crate) const BUCKET_SHIFT: u32 = 3;
pub(crate) const HIGHEST_TOLL: f32 = 40_000.0;
pub(crate) const NECK_FACTOR: f64 = 6.0;
pub(crate) const AGAINST_PREFERENCE: f64 = 2.0;
pub(crate) const LAST_RESORTS: [Plan; 6] = [
    Plan { level: 1, neck: 0, manners: Manners::Kept },
    Plan { level: 2, neck: 0, manners: Manners::Kept },
    Plan { level: 2, neck: 1, manners: Manners::Kept },
    Plan { level: 2, neck: 2, manners: Manners::Bent },
    Plan { level: 3, neck: 2, manners: Manners::Bent },
    Plan { level: 3, neck: 2, manners: Manners::Waived },
];
pub(crate) fn via_cost(pitch: Nm) -> Nm {
    (knob!("VIA", 40) * (225_000.0 / pitch as f64).powf(knob!("VEXP", 0)) * pitch as f64) as Nm
}
pub(crate) fn corner_cost() -> f64 {
    knob!("CORNER", 0.4)
}
pub(crate) fn history_step() -> f32 {
    knob!("HIST", 6) as f32
}
pub(crate) fn history_radius() -> f64 {
    knob!("HRAD", 1.6)
}
pub(crate) fn nudged_toll() -> f32 {
    knob!("NUDGED", 4) as f32
}
pub(crate) fn via_toll_pitches() -> f64 {
    knob!("VTOLL", 4)
}
pub(crate) fn search_budget(turns: u32, level: u8) -> u64 {
    match turns {
        0 => (knob!("FIRST", 10000) as u64) << (2 * level) >> 2,
        1 => (knob!("SECOND", 30000) as u64) << (2 * level) >> 2,
        _ => u64::MAX,
    }
}
pub(crate) fn cut_after(rip_ups: u32, level: u8) -> Nm {
    if level > 1 {
        knob!("FCUT", 24) as Nm
    } else {
        (knob!("CUT", 60) + knob!("CGROW", 4) * f64::from(rip_ups)) as Nm
    }
}
pub(crate) fn window_share() -> f64 {
    knob!("WSHARE", 0.2)
}
pub(crate) fn greed() -> f32 {
    knob!("GREED", 1.25) as f32
}
pub(crate) fn margin_after(rip_ups: u32, level: u8) -> Nm {
    if level > 1 {
        knob!("FMARGIN", 24) as Nm
    } else {
        (knob!("MARGIN", 24) + knob!("MGROW", 3) * f64::from(rip_ups)) as Nm
    }
}
pub(crate) fn plan_after(rip_ups: u32, regime: Regime) -> Plan {
    let late = rip_ups;
    let rip_ups = if regime == Regime::Free {
        rip_ups
    } else {
        rip_ups.saturating_sub(knob!("DELAY", 8) as u32)
    };
    let past = |count: f64| u8::from(f64::from(rip_ups) >= count);
    Plan {
        level: past(knob!("L0", 6))
            + u8::from(late % knob!("CYCLE", 3) as u32 != 0)
                * (past(knob!("L1", 16)) + past(knob!("L2", 40))),
        neck: u8::from(f64::from(late) >= knob!("N1", 8)) + past(knob!("N2", 16)),
        manners: if past(knob!("EDGE", 12)) == 1 { Manners::Bent } else { Manners::Kept },
    }
}
pub(crate) fn jitter(seed: u64, job: u64) -> i64 {
    if seed == 0 {
        return 64;
    }
    48 + ((seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ job).wrapping_mul(0xBF58_476D_1CE4_E5B9)
        >> 59) as i64
}
pub(crate) fn terms(_effort: Effort, regime: Regime, connections: usize) -> Terms {
    Terms {
        first_price: (knob!("P0", 3) * if regime == Regime::Free { 1.0 } else { 1.5 }) as f32,
        price_growth: knob!("PG", 1.3) as f32
            + (connections.saturating_sub(1000) as f32 / 2000.0).min(0.7),
        highest_price: knob!("PMAX", 80) as f32,
        patience: knob!("PATIENCE", 40) as u32,
        budget: (knob!("BUDGET", 200) * 1e6) as u64,
    }
}
pub(crate) const STITCH_SHARE: f64 = 0.25;
pub(crate) const POUR_ROUNDS: u32 = 10;
pub(crate) const TRUSTING_ROUNDS: u32 = 5;
pub(crate) const LARGE_NET: usize = 100;
pub(crate) const WALLED_SEARCH_BUDGET: u64 = 400_000;
pub(crate) const SHORTEST_BEAD: f64 = 4.0;
pub(crate) const TIDY_ROUNDS: usize = 4;
pub(crate) const TINY_SEGMENT: f64 = 0.6;
pub(crate) const ACUTE_BRANCH: f64 = 2.0;
pub(crate) const OVERLAID_BRANCH: f64 = 6.0;
pub(crate) const SLANTED_PAD_EXIT: f64 = 1.5;
pub(crate) const JOINT_TRIES: usize = 12;
pub(crate) const OFF_CENTRE_FACTOR: f64 = 2.5;
pub(crate) const OFF_CENTRE_SHARE: f64 = 0.25;
pub(crate) const NECK_WIDTH_STEP: Nm = 10 * UM;
pub(crate) const NECK_DETOUR: Nm = 30 * MM;
pub(crate) fn tidy_corner() -> f64 {
    knob!("TCORNER", 0.8)
}
pub(crate) fn least_gain() -> f64 {
    knob!("GAIN", 1)
}
pub(crate) fn polish_greed() -> f32 {
    knob!("PGREED", 1.13) as f32
}
pub(crate) fn regimes(_effort: Effort, fill: f64) -> Vec<Regime> {
    let (lanes, crossed) = (Regime::Lanes(Axis::Horizontal), Regime::Lanes(Axis::Vertical));
    if knob!("ONE", 0) == 1.0 {
        return vec![Regime::Free];
    }
    if knob!("ONE", 0) == 2.0 {
        return vec![lanes];
    }
    if knob!("ONE", 0) == 3.0 {
        return vec![crossed];
    }
    if fill > knob!("CROWDED", 3.5) { vec![lanes, crossed] } else { vec![Regime::Free, lanes] }
}
