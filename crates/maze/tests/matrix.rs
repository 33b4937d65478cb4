//! The tuned wavefront, held to a textbook breadth-first search.

use std::collections::VecDeque;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tracelane_maze::{Cell, Matrix, MazeError};

fn matrix(rows: &[&str]) -> Matrix {
    Matrix::new(rows.len(), rows[0].len(), |cell| rows[cell.row].as_bytes()[cell.column] == b'#')
}

fn cell(row: usize, column: usize) -> Cell {
    Cell { row, column }
}

fn breadth_first(matrix: &Matrix, from: Cell) -> Vec<Option<u32>> {
    let index = |cell: Cell| cell.row * matrix.columns() + cell.column;
    let mut labels = vec![None; matrix.rows() * matrix.columns()];
    let mut queue = VecDeque::from([(from, 0)]);
    while let Some((at, steps)) = queue.pop_front() {
        if !matrix.is_blocked(at) && labels[index(at)].is_none() {
            labels[index(at)] = Some(steps);
            queue.extend([(0, 1), (1, 0), (0, -1), (-1, 0)].map(|(down, right)| {
                let row = at.row.wrapping_add_signed(down);
                (cell(row, at.column.wrapping_add_signed(right)), steps + 1)
            }));
        }
    }
    labels
}

#[test]
fn walks_round_a_wall_and_not_through_corners() {
    let maze = matrix(&[".#..", ".#.#", "...#", "###."]);
    assert_eq!(maze.shortest_path(cell(0, 0), cell(0, 3)).unwrap().unwrap().len(), 8);
    assert_eq!(maze.shortest_path(cell(0, 0), cell(3, 3)), Ok(None));
    assert_eq!(maze.shortest_path(cell(2, 1), cell(2, 1)), Ok(Some(vec![cell(2, 1)])));
}

#[test]
fn names_a_bad_end() {
    let maze = matrix(&[".#"]);
    assert_eq!(maze.labels(cell(0, 1)), Err(MazeError::Blocked(cell(0, 1))));
    let error = maze.shortest_path(cell(0, 0), cell(1, 0)).unwrap_err();
    assert_eq!(error.to_string(), "cell 2,1 is off the 1 x 2 matrix");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn agrees_with_breadth_first(
        (rows, columns) in (1..16_usize, 1..16_usize),
        walls in prop::collection::vec(prop::bool::weighted(0.3), 256),
        ends in prop::array::uniform4(0..256_usize),
    ) {
        let from = cell(ends[0] % rows, ends[1] % columns);
        let to = cell(ends[2] % rows, ends[3] % columns);
        let maze = Matrix::new(rows, columns, |at| {
            at != from && at != to && walls[at.row * 16 + at.column]
        });
        let expected = breadth_first(&maze, from);
        prop_assert_eq!(&maze.labels(from).unwrap(), &expected);
        let path = maze.shortest_path(from, to).unwrap();
        let steps = path.as_ref().map(|path| path.len() as u32 - 1);
        prop_assert_eq!(steps, expected[to.row * columns + to.column]);
        for pair in path.unwrap_or_default().windows(2) {
            prop_assert!(!maze.is_blocked(pair[1]));
            let apart = pair[0].row.abs_diff(pair[1].row) + pair[0].column.abs_diff(pair[1].column);
            prop_assert_eq!(apart, 1);
        }
    }
}
