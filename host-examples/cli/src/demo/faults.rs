//! What the demo can do to its own processes.

use super::Demo;
use super::processes::Role;
use anyhow::Result;
use fastrand::Rng;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Faults {
    /// SIGKILL node 1 a third of the way in, and start it again at two thirds
    #[arg(long)]
    kill_node: bool,
    /// Make node 3 take two seconds over each tablet
    #[arg(long)]
    pub slow_node: bool,
    /// SIGKILL the host halfway through, and start it again
    #[arg(long)]
    restart_leader: bool,
    /// SIGKILL and restart the host or a node this often at random moments, however long that
    /// takes; implies --until-compacted
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub kills: u32,
    /// Picks the victims and pauses of --kills
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl Faults {
    pub(super) async fn inflict(&self, demo: &Demo, length: Duration) -> Result<()> {
        let at = async |wanted: bool, after, role, down| {
            if wanted {
                demo.pause(after).await?;
                demo.crash(role, down).await?;
            }
            anyhow::Ok(())
        };
        tokio::try_join!(
            at(self.kill_node, length / 3, Role::Node(1), length / 3),
            at(self.restart_leader, length / 2, Role::Host, Duration::from_millis(500)),
            self.kill_at_random(demo),
        )
        .map(drop)
    }

    async fn kill_at_random(&self, demo: &Demo) -> Result<()> {
        let mut random = Rng::with_seed(self.seed);
        for _ in 0..self.kills {
            // Most kills wait for new loads, however slow the machine. The others may interrupt a recovery.
            if random.u8(..4) > 0 {
                let loads = demo.loads();
                demo.until("loads to resume", async || demo.loads() > loads + 1).await?;
            }
            demo.pause(Duration::from_millis(random.u64(..400))).await?;
            let victim = if random.bool() { Role::Host } else { Role::Node(random.u8(1..=3)) };
            demo.crash(victim, Duration::from_millis(random.u64(..100))).await?;
        }
        Ok(())
    }
}

impl Demo {
    async fn crash(&self, role: Role, down: Duration) -> Result<()> {
        let note = |what| {
            let seconds = self.began.elapsed().as_secs_f64();
            self.last_fault.replace(Some(format!("{role} was {what} at {seconds:.1} s")));
        };
        let killed = self.processes.borrow_mut().kill(role);
        self.kills.set(self.kills.get() + u64::from(killed));
        note("killed");
        self.pause(down).await?;
        note("killed, and started again");
        self.processes.borrow_mut().start(role)
    }
}
