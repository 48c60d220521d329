//! Joins consecutive segments into one, a column at a time, so that a day's worth fits in memory.

use bytes::Bytes;
use watchbell_domain::news::area::Point;
use watchbell_domain::news::facet::Facet;
use watchbell_domain::news::story::StoryId;
use watchbell_domain::news::vocabulary::SIGNALS;
use watchbell_domain::time::Timestamp;

use super::{
    BLOCK_ROWS, Card, Column, Contents, Entries, Extent, Packed, Packer, Part, Rows, Segment, Terms, Totals,
    Unreadable, extent_of, unpack,
};
use crate::cluster::Story;

struct Input {
    /// The row in the result of its first article.
    offset: u32,
    rows: usize,
    contents: Contents,
    parts: Bytes,
}

pub fn merge(segments: Vec<(Segment, Bytes)>, now: Timestamp) -> Result<Packed, Unreadable> {
    let first = segments.first().map_or(0, |(segment, _)| segment.first);
    let open = |(segment, object): (Segment, Bytes)| {
        let (contents, parts) = (read(&object, segment.contents)?, object.slice(segment.contents.bytes as usize..));
        Ok(Input { offset: (segment.first - first) as u32, rows: segment.rows as usize, contents, parts })
    };
    let inputs: Vec<Input> = segments.into_iter().map(open).collect::<Result<_, Unreadable>>()?;
    let mut packer = Packer::default();

    let facets = Facet::ALL.map(|(facet, ..)| Part::Facet(facet));
    for part in [Part::Words, Part::Stems, Part::AmountObjects].into_iter().chain(facets) {
        packer.add(part, &Terms::concat(&each(&inputs, part)?));
    }
    for part in (0..SIGNALS.len()).map(Part::Signal) {
        packer.add(part, &each::<Vec<f32>>(&inputs, part)?.concat());
    }
    packer.add(Part::Points, &entries::<Point>(&inputs, Part::Points)?);
    packer.add(Part::Amounts, &entries::<f64>(&inputs, Part::Amounts)?);
    add_blocks::<Card>(&mut packer, &inputs, Part::Cards)?;
    add_blocks::<String>(&mut packer, &inputs, Part::Summaries)?;

    let mut links = each::<Vec<(u64, StoryId)>>(&inputs, Part::Links)?.concat();
    links.sort();
    packer.add(Part::Links, &links);
    // The sort is stable, so the latest state of each story comes first and stays.
    let mut stories: Vec<Story> = each::<Vec<Story>>(&inputs, Part::Clusters)?.into_iter().rev().flatten().collect();
    stories.sort_by_key(|story| story.id);
    stories.dedup_by_key(|story| story.id);
    packer.add(Part::Totals, &Vec::from_iter(stories.iter().map(Totals::from)));
    packer.add(Part::Clusters, &stories);

    let mut all = Rows::default();
    for (input, rows) in inputs.iter().zip(each::<Rows>(&inputs, Part::Rows)?) {
        all.batches.extend(rows.batches);
        all.stories.extend(rows.stories);
        all.boilerplate.extend(rows.boilerplate.iter().map(|row| row + input.offset));
    }
    Ok(packer.finish(first, &all, now))
}

impl Input {
    fn read<C: Column>(&self, part: Part) -> Result<C, Unreadable> {
        read(&self.parts, extent_of(&self.contents, part)?)
    }
}

fn read<C: Column>(bytes: &[u8], extent: Extent) -> Result<C, Unreadable> {
    unpack(bytes.get(extent.start as usize..(extent.start + extent.bytes) as usize).unwrap_or_default(), extent)
}

fn each<C: Column>(inputs: &[Input], part: Part) -> Result<Vec<C>, Unreadable> {
    inputs.iter().map(|input| input.read(part)).collect()
}

fn entries<T>(inputs: &[Input], part: Part) -> Result<Entries<T>, Unreadable>
where
    Entries<T>: Column,
{
    let columns = inputs.iter().zip(each::<Entries<T>>(inputs, part)?);
    Ok(columns.flat_map(|(input, column)| column.into_iter().map(|(row, value)| (row + input.offset, value))).collect())
}

fn add_blocks<T>(packer: &mut Packer, inputs: &[Input], part: fn(usize) -> Part) -> Result<(), Unreadable>
where
    Vec<T>: Column,
{
    let (mut waiting, mut blocks) = (vec![], 0);
    for input in inputs {
        for block in 0..input.rows.div_ceil(BLOCK_ROWS) {
            waiting.extend(input.read::<Vec<T>>(part(block))?);
            if waiting.len() >= BLOCK_ROWS {
                packer.add(part(blocks), &Vec::from_iter(waiting.drain(..BLOCK_ROWS)));
                blocks += 1;
            }
        }
    }
    if !waiting.is_empty() {
        packer.add(part(blocks), &waiting);
    }
    Ok(())
}
