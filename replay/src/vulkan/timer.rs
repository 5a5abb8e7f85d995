//! Times a job.

use std::num::NonZero;
use std::time::{Duration, Instant};

use ash::vk;

use super::{Resources, Result, Scope, Vulkan, pass};
use crate::{Job, Times};

impl Vulkan {
    pub(super) fn time(&self, job: &Job, runs: NonZero<u32>) -> Result<Times> {
        let scope = Scope::begin(self)?;
        let Scope { device, commands, .. } = scope;
        let create =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the pool is new, and the command buffer is recording.
        let pool = unsafe {
            let pool = scope
                .own(device.create_query_pool(&create, None), ash::Device::destroy_query_pool)?;
            device.cmd_reset_query_pool(commands, pool, 0, 2);
            pool
        };
        // SAFETY: the pool has both queries, and each is written once after its reset.
        let stamp = |query| unsafe {
            device.cmd_write_timestamp(
                commands,
                vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                pool,
                query,
            );
        };

        let mut resources = Resources::create(&scope, job)?;
        let (preparations, passes) = job.passes.split_at(job.preparations);
        preparations.iter().try_for_each(|pass| pass::record(&mut resources, pass))?;
        stamp(0);
        // Recording is nearly all the making of pipelines.
        let start = Instant::now();
        passes.iter().try_for_each(|pass| pass::record(&mut resources, pass))?;
        let compile = start.elapsed();
        stamp(1);
        scope.end()?;
        self.instance.messages.check()?;

        // SAFETY: the device is one of this instance's.
        let limits =
            unsafe { self.instance.api.get_physical_device_properties(self.physical) }.limits;
        let mut gpu = Duration::MAX;
        for _ in 0..runs.get() {
            resources.fill_buffers()?;
            scope.submit()?;
            let (mut ticks, flags) = ([0u64; 2], vk::QueryResultFlags::TYPE_64);
            // SAFETY: the commands that write both queries have finished.
            unsafe { device.get_query_pool_results(pool, 0, &mut ticks, flags) }?;
            let nanoseconds =
                ticks[1].wrapping_sub(ticks[0]) as f64 * f64::from(limits.timestamp_period);
            gpu = gpu.min(Duration::from_nanos(nanoseconds as u64));
        }
        Ok(Times { compile, gpu })
    }
}
