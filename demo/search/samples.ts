/** What is searched until the user brings documents. */
export const SAMPLES = [
  'Feed the sourdough starter the night before you plan to bake.',
  'The night train to Vienna leaves from platform nine.',
  'A puppy needs a short walk after every meal.',
  'Restart the router if pages stop loading.',
  'Tomato seedlings go outside once the last frost has passed.',
  'The central bank raised interest rates again on Thursday.',
  'Drink plenty of water and rest until the fever breaks.',
  'Jupiter has a storm that is wider than the Earth.',
  'The striker scored twice in the last ten minutes.',
  'Oil the chain and check the brakes before a long ride.',
  'Refunds reach your card within five working days.',
  'The orchestra tunes to the oboe before the concert begins.',
];
