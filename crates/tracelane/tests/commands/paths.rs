//! `maze` and `path`.

use serde_json::json;

use crate::{Folder, assert_says};

const MAZE: &str = "0 1 0 1\n0 1 0 1\n0 0 0 1\n1 1 1 0\n";
const SCENE: &str =
    "kind,shape,x,y,width,height\nboard,rect,0,0,40,40\nobstacle,circle,20,20,10,\n";

#[test]
fn a_maze_gives_its_steps_and_labels() {
    let folder = Folder::with(&[("m.txt", MAZE)]);
    let found =
        folder.run("maze m.txt --from 1,1 --to 2,3 --json -o m.svg -o labels.txt", 0).json();
    assert_eq!(
        found,
        json!({ "length": 5, "points": [[1, 1], [2, 1], [3, 1], [3, 2], [3, 3], [2, 3]] })
    );
    assert_eq!(folder.read("labels.txt"), "0 # 6 #\n1 # 5 #\n2 3 4 #\n# # # .\n");
    assert_says(&folder.read("m.svg"), ">6</text>");
    assert_eq!(folder.run("maze m.txt --from 1,1 --to 1,1 --json", 0).json()["length"], 0);
}

#[test]
fn a_maze_s_ends_can_be_unreachable_or_wrong() {
    let folder = Folder::with(&[("m.txt", MAZE)]);
    assert_says(&folder.run("maze m.txt --from 1,1 --to 4,4", 1).out, "4,4 cannot be reached");
    assert_says(&folder.run("maze m.txt --from 1,2 --to 1,1", 2).errors, "cell 1,2 is blocked");
    assert_says(&folder.run("maze m.txt --from 9,1 --to 1,1", 2).errors, "off the 4 x 4 matrix");
}

#[test]
fn a_path_round_a_circle_has_the_length_of_its_tangents_and_arc() {
    let folder = Folder::with(&[("s.csv", SCENE)]);
    let length = |method| {
        let command = format!(
            "path s.csv --from 10,20 --to 30,20 --width 0 --clearance 0 --method {method} -o {method}.svg --json"
        );
        folder.run(&command, 0).json()["length"].as_f64().unwrap()
    };
    let exact = 2.0 * 75_f64.sqrt() + 5.0 * std::f64::consts::FRAC_PI_3;
    assert!((exact..exact * 1.001).contains(&length("shortest")));
    assert!(length("detour") > exact);
    assert_says(&folder.read("detour.svg"), r#"class="construction""#);
    assert_says(&folder.run("path s.csv --from 20,21 --to 30,20", 2).errors, "is inside");
}
