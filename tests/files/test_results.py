def test_results_for_several_species_are_refused(survey):
    assert len(read_results(csv("site_id,species,result\nS0001,Newt,1"), survey).visits) == 1
    with pytest.raises(InputError, match="several species: newt, toad"):
        read_results(csv("site_id,species,result\nS0001,Newt,1\nS0002,Toad,0"), survey)
