//! Bevy's pools are made once in a process, so this test has one to itself.

use abreast::Engine;
use bevy_abreast::{AbreastPlugin, Scripting};
use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin};
use bevy_tasks::ComputeTaskPool;

#[test]
fn a_task_pool_plugin_that_comes_later_still_sets_the_pools_size() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.ab");
    std::fs::write(&path, "int sum = parallel_transform(range(300_000), x => `${x}`.size()).sum();").unwrap();
    let threads = bevy_tasks::available_parallelism() + 3;
    let mut task_pool_options = TaskPoolOptions::default();
    (task_pool_options.compute.min_threads, task_pool_options.compute.max_threads) = (threads, threads);

    let mut app = App::new();
    app.add_plugins((AbreastPlugin::new(Engine::new(), &path), TaskPoolPlugin { task_pool_options }));
    assert_eq!(ComputeTaskPool::get().thread_num(), threads);
    let mut scripting = app.world_mut().resource_mut::<Scripting>();
    assert_eq!(scripting.script().unwrap().get::<i64>("sum").unwrap(), 1_688_890);
}
