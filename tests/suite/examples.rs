use crate::support::Sandbox;

#[test]
fn unpacking_never_overwrites_an_edited_file() {
    let sandbox = Sandbox::new();
    sandbox.run("examples reduce -o here").exits(0).prints("reduce.toml");
    sandbox.run("examples reduce -o here").exits(0);
    sandbox.write("here/reduce.cl", "mine");
    sandbox.run("examples reduce -o here").refuses("reduce.cl: it exists");
    assert_eq!(sandbox.read("here/reduce.cl"), b"mine");
}

#[test]
fn a_mistyped_example_gets_a_suggestion() {
    Sandbox::new().run("examples redcue").refuses("did you mean `reduce`?");
}
