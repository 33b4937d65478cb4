//! Both methods against known lengths and a brute-force visibility graph.

use proptest::prelude::*;
use tracelane_board::geometry::arc_points;
use tracelane_board::*;
use tracelane_gridless::*;

fn at(x: f64, y: f64) -> Point {
    Point::new(from_mm(x), from_mm(y))
}

fn block(from: Point, to: Point) -> Shape {
    Shape::Rect(Rect::spanning(from, to))
}

/// A board of 160 by 90 mm.
fn scene(shapes: &[Shape], width: Nm, clearance: Nm) -> Scene {
    let board = Board {
        layers: vec![Layer::default()],
        outline: vec![Rect::spanning(at(0.0, 0.0), at(160.0, 90.0)).corners().to_vec()],
        obstacles: shapes
            .iter()
            .map(|shape| Obstacle::keepout(shape.clone(), LayerSet::ALL))
            .collect(),
        rules: Rules { classes: vec![NetClass::new("Default", 0, 0, None)], ..Rules::default() },
        ..Board::default()
    };
    Scene::new(&board, &Probe { width, clearance: Some(clearance), ..Probe::default() })
}

fn shortest_mm(scene: &Scene, from: Point, to: Point) -> Option<f64> {
    scene.shortest(from, to).unwrap().map(|path| path_length(&path) / 1e6)
}

#[test]
fn the_way_round_a_circle_is_two_tangents_and_an_arc() {
    let scene = scene(&[Shape::disc(at(50.0, 40.0), 8 * MM)], 2 * MM, MM);
    let exact = 2.0 * 300_f64.sqrt() + 10.0 * std::f64::consts::FRAC_PI_3;
    let length = shortest_mm(&scene, at(30.0, 40.0), at(70.0, 40.0)).unwrap();
    assert!((exact..exact * 1.001).contains(&length), "{length} against {exact}");
    let half_circle = shortest_mm(&scene, at(40.0, 40.0), at(60.0, 40.0)).unwrap();
    assert!((31.4159..31.44).contains(&half_circle), "{half_circle}");
}

#[test]
fn a_path_of_no_width_leaves_a_concave_pocket_by_its_corners() {
    let cup = [(40, 20), (60, 20), (60, 60), (40, 60), (40, 57), (57, 57), (57, 23), (40, 23)];
    let cup = Shape::polygon(cup.map(|(x, y)| Point::new(x * MM, y * MM)).to_vec(), 0).unwrap();
    let length = shortest_mm(&scene(&[cup], 0, 0), at(44.0, 26.0), at(63.0, 24.0)).unwrap();
    assert!((length - (5.0 + 3.0 + 20.0 + 5.0)).abs() < 1e-3, "{length}");
}

#[test]
fn a_gap_exactly_at_the_rule_is_open_and_a_narrower_one_is_not() {
    let wall = [block(at(70.0, 0.0), at(72.0, 44.0)), block(at(70.0, 46.0), at(72.0, 90.0))];
    let (from, to) = (at(10.0, 20.0), at(150.0, 70.0));
    assert!(shortest_mm(&scene(&wall, MM, MM / 2), from, to).is_some());
    assert_eq!(shortest_mm(&scene(&wall, MM + UM, MM / 2), from, to), None);
    assert_eq!(scene(&wall, MM + UM, MM / 2).detour(from, to), Ok(None));
}

#[test]
fn a_bad_end_is_named() {
    let scene = scene(&[Shape::disc(at(50.0, 40.0), 8 * MM)], 0, 0);
    let error = scene.shortest(at(1.0, 1.0), at(50.0, 40.5)).unwrap_err();
    assert_eq!(error.to_string(), "the point 50,40.5 is inside an obstacle or its clearance");
    assert_eq!(scene.detour(at(-1.0, 1.0), at(1.0, 1.0)), Err(EndError::OffBoard(at(-1.0, 1.0))));
}

#[test]
fn a_detour_steps_aside_by_half_the_chord() {
    let scene = scene(&[Shape::disc(at(50.0, 40.0), 10 * MM)], 0, 0);
    let detour = scene.detour(at(10.0, 46.0), at(90.0, 46.0)).unwrap().unwrap();
    let SideStep { chord, step, .. } = detour.construction[0];
    assert!(chord[0].distance(at(42.0, 46.0)) < 10.0 && chord[1].distance(at(58.0, 46.0)) < 10.0);
    assert!(step[1].distance(at(41.2, 54.0)) < 20.0, "{step:?}");
    assert_eq!(detour.points, [at(10.0, 46.0), step[1], at(90.0, 46.0)]);
}

#[test]
fn a_field_of_hundreds_of_pads_is_crossed() {
    let centres = (0..750)
        .map(|n| Point::new((5 + n % 75 * 2) * MM + n / 75 % 2 * MM, (5 + n / 75 * 2) * MM));
    let pads: Vec<_> = centres.map(|centre| Shape::Rect(Rect::at(centre).grown(MM / 2))).collect();
    let (from, to) = (at(2.0, 2.0), at(158.0, 88.0));
    let length = shortest_mm(&scene(&pads, 200 * UM, 200 * UM), from, to).unwrap();
    assert!((178.0..200.0).contains(&length), "{length}");
}

/// Dijkstra over points just outside every corner.
fn brute_force(scene: &Scene, shapes: &[Shape], reach: Nm, from: Point, to: Point) -> Option<f64> {
    let mut nodes = vec![(0.0, from), (f64::INFINITY, to)];
    for shape in shapes {
        let radius = shape.radius() + reach;
        let outside = Point::new(radius + radius / 400 + 10, 0);
        for corner in shape.with_core(<[Point]>::to_vec) {
            let ring = arc_points(corner, corner + outside, 360.0, radius / 500 + 1);
            nodes.extend(
                ring.into_iter()
                    .filter(|&point| scene.check_end(point).is_ok())
                    .map(|point| (f64::INFINITY, point)),
            );
        }
    }
    loop {
        let nearest = (0..nodes.len()).min_by(|&a, &b| nodes[a].0.total_cmp(&nodes[b].0))?;
        let (length, point) = nodes.swap_remove(nearest);
        if point == to || length.is_infinite() {
            return length.is_finite().then_some(length);
        }
        for (known, next) in &mut nodes {
            if length + point.distance(*next) < *known && scene.is_clear(point, *next) {
                *known = length + point.distance(*next);
            }
        }
    }
}

fn shape() -> impl Strategy<Value = Shape> {
    let point = || (-25 * MM..25 * MM, -25 * MM..25 * MM).prop_map(|(x, y)| Point::new(x, y));
    (0..4, point(), point(), point(), MM..12 * MM).prop_map(|(kind, place, a, b, radius)| {
        let centre = at(80.0, 45.0) + place.scaled(1.5);
        match kind {
            0 => Shape::disc(centre, radius),
            1 => block(centre, centre + a),
            2 => Shape::Stroke { from: centre, to: centre + a, radius: radius / 4 },
            _ => Shape::polygon(
                vec![centre, centre + a, centre + (a + b).scaled(0.2), centre + b],
                0,
            )
            .unwrap(),
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn shortest_matches_brute_force_and_no_detour_beats_it(
        shapes in prop::collection::vec(shape(), 1..12),
        clearance in MM / 10..3 * MM,
        (start, end) in (20.0..70.0, 20.0..70.0),
    ) {
        let (scene, from, to) = (scene(&shapes, 0, clearance), at(8.0, start), at(152.0, end));
        let Ok(shortest) = scene.shortest(from, to) else { return Err(TestCaseError::reject("bad end")) };
        let detour = scene.detour(from, to).unwrap().map(|detour| detour.points);
        for path in shortest.iter().chain(&detour) {
            prop_assert_eq!((path[0], path[path.len() - 1]), (from, to));
            for (leg, shape) in path.windows(2).flat_map(|leg| shapes.iter().map(move |shape| (leg, shape))) {
                prop_assert!(shape.gap_to_segment(leg[0], leg[1]) >= clearance as f64 - geometry::ROUNDING);
            }
        }
        let length = shortest.map(|path| path_length(&path));
        let expected = brute_force(&scene, &shapes, clearance, from, to);
        prop_assert_eq!(length.is_some(), expected.is_some());
        if let Some((length, expected)) = length.zip(expected) {
            prop_assert!((0.998..1.0002).contains(&(length / expected)), "{length} against {expected}");
            prop_assert!(detour.is_none_or(|points| length <= path_length(&points)));
        }
    }
}
